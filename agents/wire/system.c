#include "agents/wire/system.h"

#include "base/alloc.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

/* Names of libraries, without version and extension. */
static const char *const MPI_LIBRARIES[] = {
    "libmpi", "libmpi_cxx", "libmpi_mpifh", "libmpi_usempi*", "libmpi_java", "libmpi_cray*",
    "libmpi_gnu*", "libmpi_intel*", "libmpich", "libmpichcxx", "libmpichfort", "libmpicxx",
    "libmpifort", "libopen-pal", "libopen-rte", "libompitrace", "mca_*", "libmca_*", "pmix_mca_*",
    "libpmi", "libpmi2", "libpmix", "libevent", "libevent_core", "libevent_pthreads", "libhwloc",
    /* networks */
    "libuc[cmpst]", "libuc[cmpst]_*", "libfabric", "libpsm2", "libpsm_infinipath", "libpsm3*",
    "libpsmx2*", "libibverbs", "librdmacm", "libmlx[45]", "lib*-rdmav[0-9]*", "libxpmem", NULL};

static const char *const OPENMP_LIBRARIES[] = {"libgomp", "libomp", "libiomp5", NULL};
static const char *const ALLOCATORS[] = {"libjemalloc", "libtcmalloc*", "libtbbmalloc*",
                                         "libmimalloc", NULL};

static const char *const OTHER_LIBRARIES[] = {
    /* the C library and the loader */
    "libc", "libm", "libmvec", "libpthread", "librt", "libdl", "libutil", "ld", "ld-linux*",
    /* language runtimes */
    "libstdc++", "libc++", "libc++abi", "libgcc_s", "libatomic", "libgfortran", "libquadmath",
    "libifcore", "libifcoremt", "libifport", "libimf", "libsvml", "libintlc", "libflang",
    "libflangrti", "libnvf", "lib[alt]san", "libubsan", "libpython*",
    /* formats of files, compression, and tools that watch I/O */
    "libhdf5", "libhdf5_*", "libnetcdf", "libnetcdff", "libnetcdf_*", "libnetcdf-*", "libpnetcdf",
    "libadios", "libadios2", "libadios2_*", "libcgns", "libsilo", "libsiloh5", "libexodus",
    "libcfitsio", "libz", "libbz2", "liblzma", "libzstd", "liblz4", "libsz", "libaec", "libblosc",
    "libblosc2", "libdarshan",
    /* linear algebra and Fourier transforms */
    "libblas", "libblas64", "libcblas", "libgslcblas", "libopenblas*", "libscipy_openblas*",
    "libflexiblas*", "libatlas", "lib[st]atlas", "libf77blas", "libblis", "libblis-*", "libblis64*",
    "libflame", "liblapack", "liblapack64", "liblapacke", "liblapack_atlas", "libscalapack",
    "libscalapack-*", "libblacs*", "libelpa", "libelpa_*", "libarpack", "libparpack", "libmkl_*",
    "libsci_*", "libarmpl*", "libessl*", "libfftw3", "libfftw3[flq]", "libfftw3_*",
    "libfftw3[flq]_*",
    /* ours */
    "libsounder-*", NULL};

/* Python's wheels put eight hexadecimal digits behind the names of the libraries in them. */
static bool is_digest(const char *text)
{
    return strspn(text, "0123456789abcdef") == 8 && (!text[8] || text[8] == '.' || text[8] == '-');
}

/* Cuts libc.so.6 and libc-2.28.so down to libc. Returns false if it is no library's name. */
static bool cut_to_stem(char *name)
{
    char *extension = strstr(name, ".so");
    if (!extension || (extension[3] && extension[3] != '.'))
        return false;
    *extension = '\0';
    for (char *dash = name; (dash = strchr(dash, '-')); dash++) {
        if (isdigit((unsigned char)dash[1]) || is_digest(dash + 1)) {
            *dash = '\0';
            break;
        }
    }
    return true;
}

static bool is_among(const char *path, const char *const *patterns)
{
    char *name = xstrdup(path ? basename(path) : "");
    bool found = false;
    for (bool library = cut_to_stem(name); library && !found && *patterns; patterns++)
        found = fnmatch(*patterns, name, 0) == 0;
    free(name);
    return found;
}

bool binary_is_mpi(const char *path)
{
    return is_among(path, MPI_LIBRARIES);
}

enum role binary_role(const char *path)
{
    static const char *const C_LIBRARIES[] = {"libc", "libpthread", NULL};
    static const char *const CXX_LIBRARIES[] = {"libstdc++", "libc++", "libc++abi", NULL};
    static const char *const PROBE[] = {"libsounder-probe", NULL}, *const WRAPPERS[] = {
                                                                       "libsounder-*", NULL};
    static const char *const *const libraries[] = {
        [ROLE_C_LIBRARY] = C_LIBRARIES, [ROLE_CXX_LIBRARY] = CXX_LIBRARIES,
        [ROLE_ALLOCATOR] = ALLOCATORS,  [ROLE_OPENMP] = OPENMP_LIBRARIES,
        [ROLE_PROBE] = PROBE,           [ROLE_WRAPPERS] = WRAPPERS};
    for (enum role role = ROLE_C_LIBRARY; role < COUNT_OF(libraries); role++)
        if (is_among(path, libraries[role]))
            return role;
    return path && strcmp(path, "[vdso]") == 0 ? ROLE_C_LIBRARY : ROLE_OTHER;
}

static bool is_python(const char *path)
{
    return fnmatch("python[0-9]*", basename(path), 0) == 0 || strstr(path, "/mpi4py/MPI.");
}

bool binary_is_system(const char *path)
{
    return path && (binary_role(path) != ROLE_OTHER || binary_is_mpi(path) || is_python(path) ||
                    is_among(path, OTHER_LIBRARIES));
}
