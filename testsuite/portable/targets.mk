# `make test-portable`: other MPIs, other releases of glibc, and aarch64. All that it fetches and
# builds stays under $(PORTABLE).

PORTABLE := $(abspath $(BUILD))/portable
GLIBCS := 2.17 2.28 2.39

.PHONY: test-portable portable-inputs build-old build-new build-aarch64

# Intel's mpi_f08 takes its own compiler's array descriptors, so gfortran cannot call it.
# Its MPI_Send buffers the message of the case late-receiver, so nobody waits; issend has that wait.
test-portable: all portable-inputs build-old build-new build-aarch64
	$(PYTEST) testsuite/portable
	$(PYTEST) testsuite/system/test_launchers.py -k intel
	SOUNDER_TEST_MPI=mvapich $(SCRIPT) testsuite/run_tests.py timing testsuite/cases \
	    -k '($(MPI_CASES)) and not two-nodes'
	SOUNDER_TEST_MPI=impi $(SCRIPT) testsuite/run_tests.py timing testsuite/cases \
	    -k '($(MPI_CASES)) and not two-nodes and not f08 and not late-receiver'

portable-inputs: $(patsubst %,$(PORTABLE)/%.done,impi mvapich $(GLIBCS:%=glibc-%) arm64-kernel)

# From conda-forge

CONDA_impi := impi_rt
CONDA_mvapich := mvapich
CONDA_old-tools := sysroot_linux-64=2.28 gcc_impl_linux-64=9 gxx_impl_linux-64=9 libsqlite jansson \
    yaml elfutils libhwloc papi zlib pcre2
$(foreach release,$(GLIBCS),$(eval CONDA_glibc-$(release) := sysroot_linux-64=$(release)))

$(PORTABLE)/%.done:
	micromamba create -y -q -p $(basename $@) --override-channels -c conda-forge $(CONDA_$*)
	$(if $(filter impi,$*),for name in mpicc mpicxx mpif90; do \
	    ln -sf $(abspath testsuite/portable/intel-compiler) $(basename $@)/bin/$$name; done)
	@touch $@

# From Debian

DEBIAN_arm64 := busybox mpich libsqlite3-dev libjansson-dev libyaml-dev libdw-dev libelf-dev \
    libhwloc-dev libpapi-dev libpfm4-dev zlib1g-dev libpcre2-dev libstdc++-12-dev
DEBIAN_arm64-kernel := linux-image-cloud-arm64

$(PORTABLE)/arm64.done $(PORTABLE)/arm64-kernel.done: $(PORTABLE)/%.done:
	testsuite/install-packages testsuite/portable/packages.txt
	testsuite/portable/unpack-debian $(basename $@) arm64 $(DEBIAN_$*)
	@touch $@

# The builds. MPICH's header is the same on both architectures. The optional libraries are left out.

FOREIGN = $(MAKE) --no-print-directory BUILD=$(BUILD)/portable/$@ CFLAGS=-O1 MPIS=mpich \
    HEADERS_mpich='$(HEADERS_mpich)' OPTIONAL_CFLAGS=: OPTIONAL_LIBS=:
CACHED := $(filter ccache,$(CC))

# As on RHEL 8. Zydis is not on conda-forge, so the lab is compiled with Debian's headers, but not
# linked.
OLD_TOOLS := $(PORTABLE)/old-tools
OLD_BUILD = $(FOREIGN) CC='$(CACHED) $(OLD_TOOLS)/bin/x86_64-conda-linux-gnu-gcc' \
    WERROR=-Werror=implicit-function-declaration LDFLAGS='-Wl,-rpath,$(OLD_TOOLS)/lib' \
    PACKAGE_LIBS='-L$(OLD_TOOLS)/lib -lsqlite3 -ljansson -lyaml -ldw -lelf -lhwloc -lpapi -lz -lpcre2-8'
build-old: $(PORTABLE)/old-tools.done
	+$(OLD_BUILD) PACKAGE_CFLAGS='-isystem $(OLD_TOOLS)/include' all
	+$(OLD_BUILD) PACKAGE_CFLAGS='-isystem $(OLD_TOOLS)/include -DHAVE_ZYDIS -idirafter /usr/include' \
	    $(BUILD)/portable/$@/obj/lab.a

# The probe alone, on a glibc with newer symbols than this one's, and with a distribution's flags.
build-new: $(PORTABLE)/glibc-2.39.done
	+$(FOREIGN) CC='$(CC) --sysroot=$(PORTABLE)/glibc-2.39/x86_64-conda-linux-gnu/sysroot' \
	    CPPFLAGS='-Wp,-D_FORTIFY_SOURCE=3 -D_FILE_OFFSET_BITS=64 -fstack-protector-strong' \
	    LDFLAGS=-Wl,-z,pack-relative-relocs,-z,now PACKAGE_CFLAGS= \
	    $(BUILD)/portable/$@/lib/sounder/libsounder-probe.so wrappers

build-aarch64: $(PORTABLE)/arm64.done
	+PKG_CONFIG_SYSROOT_DIR=$(PORTABLE)/arm64 \
	    PKG_CONFIG_LIBDIR=$(PORTABLE)/arm64/usr/lib/aarch64-linux-gnu/pkgconfig \
	    $(FOREIGN) CC='$(CACHED) aarch64-linux-gnu-gcc --sysroot=$(PORTABLE)/arm64' \
	    AR=aarch64-linux-gnu-ar LDFLAGS=-L$(PORTABLE)/arm64/usr/lib/gcc/aarch64-linux-gnu/12 all
