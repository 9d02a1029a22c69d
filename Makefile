# Builds Sounder into $(BUILD). The README lists the targets.

BUILD ?= build
CFLAGS ?= -O2 -g
MPICC ?= mpicc
PKG_CONFIG ?= pkg-config

.SUFFIXES:
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all wrappers lab built-lab clean
all:

# `make setup demo` and `make setup test` must install before they look for a compiler or a library,
# so every rule that runs a tool waits for it, and flags are computed when they are first used.
READY := $(filter setup,$(MAKECMDGOALS))
once = $(eval $(1) := $$(shell $(2)))$($(1))
PACKAGES := sqlite3 jansson yaml-0.1 libdw libelf hwloc papi zlib libpcre2-8

# OTF2, OTF, METIS, libpng and Zydis are optional. The files that need one are empty without its HAVE_
# macro. Zydis is wanted from version 4, and only for x86-64.
HAS_ZYDIS = echo 'int wanted = __x86_64__ + sizeof &ZydisDecoderDecodeFull;' | \
    $(CC) $(CPPFLAGS) -include Zydis/Zydis.h -fsyntax-only -x c - >/dev/null 2>&1
HAS_METIS = $(CC) $(CPPFLAGS) -E -include metis.h -x c /dev/null >/dev/null 2>&1
OPTIONAL_CFLAGS = $(HAS_METIS) && echo -DHAVE_METIS; $(HAS_ZYDIS) && echo -DHAVE_ZYDIS; \
    $(PKG_CONFIG) --cflags 'otf2 >= 3' 2>/dev/null && echo -DHAVE_OTF2; \
    $(PKG_CONFIG) --cflags libpng 2>/dev/null && echo -DHAVE_PNG; \
    otfconfig --includes 2>/dev/null | sed 's/-I/-DHAVE_OTF -isystem /'
OPTIONAL_LIBS = $(PKG_CONFIG) --libs otf2 2>/dev/null; otfconfig --libs 2>/dev/null; \
    $(PKG_CONFIG) --libs libpng 2>/dev/null; $(HAS_METIS) && echo -lmetis; \
    $(HAS_ZYDIS) && echo -lZydis
PACKAGE_CFLAGS = $(call once,PACKAGE_CFLAGS,$(PKG_CONFIG) --cflags $(PACKAGES); $$(OPTIONAL_CFLAGS))
PACKAGE_LIBS = $(call once,PACKAGE_LIBS,$(PKG_CONFIG) --libs $(PACKAGES); $$(OPTIONAL_LIBS))
MPIS := openmpi mpich
find_headers = PKG_CONFIG='$(PKG_CONFIG)' agents/probe/mpi/find-headers $(1) '$(MPICC)'
HEADERS_openmpi = $(call once,HEADERS_openmpi,$(call find_headers,openmpi))
HEADERS_mpich = $(call once,HEADERS_mpich,$(call find_headers,mpich))
FOUND_MPIS = $(foreach mpi,$(MPIS),$(if $(HEADERS_$(mpi)),$(mpi)))
MPI_CFLAGS = -isystem $(HEADERS_$(firstword $(FOUND_MPIS)))

LANGUAGE := -std=c17 -D_GNU_SOURCE -I. -I$(BUILD)/generated
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(PACKAGE_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed
# libpfm has no file for pkg-config. The C++ runtime is here for its demangler alone.
LIBS = $(PACKAGE_LIBS) -lpfm -lstdc++ -lm -ldl -lrt -lpthread $(LDLIBS)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %/main.c,$(wildcard $(1:=/*.c))))
layers = $(1:%=$(BUILD)/obj/%.a)

$(BUILD)/obj/%.o: %.c | $(READY)
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/obj/%.a:
	@rm -f $@
	$(AR) rcs $@ $^

$(call layers,base): $(call objects,base)
$(call layers,asl): $(call objects,asl) $(BUILD)/obj/asl/lexer.o $(BUILD)/obj/asl/parser.o
$(call layers,wire): $(call objects,agents/wire)
$(call layers,agents): $(call objects,agents/node agents/match agents/import)
$(call layers,db): $(call objects,db)
$(call layers,lab): $(call objects,agents/lab)
$(call layers,engine): $(call objects,engine strategies strategies/tuning strategies/nightly)
$(call layers,report): $(call objects,report report/html)
$(call layers,cli): $(call objects,cli)

# An object depends on the files that its source embeds.
$(foreach rule,$(shell grep -H '^EMBED.*/' */*.c */*/*.c | sed 's/\.c:.*"\(.*\)".*/.o:\1/'),\
    $(eval $(BUILD)/obj/$(rule)))

# The pages draw their charts with d3, version 5 or later, and have none without it.

D3 ?= /usr/share/nodejs/d3/dist/d3.min.js
$(BUILD)/obj/report/html/html.o: $(BUILD)/generated/d3.js
$(BUILD)/obj/report/html/html.o: LANGUAGE += -Wa,-I$(BUILD)/generated
$(BUILD)/generated/d3.js: $(wildcard $(D3)) | $(READY)
	@mkdir -p $(@D)
	if [ -f '$(D3)' ]; then cp '$(D3)' $@; else : > $@; fi

# The ASL frontend

GENERATED := $(BUILD)/generated/asl/parser.h $(BUILD)/generated/asl/lexer.h

$(BUILD)/generated/%.c $(BUILD)/generated/%.h: %.y | $(READY)
	@mkdir -p $(@D)
	bison -Wall -Werror --defines=$(basename $@).h -o $(basename $@).c $<

$(BUILD)/generated/%.c $(BUILD)/generated/%.h: %.l | $(READY)
	@mkdir -p $(@D)
	flex --header-file=$(basename $@).h -o $(basename $@).c $<

$(BUILD)/obj/asl/lexer.o $(BUILD)/obj/asl/parser.o: $(BUILD)/obj/%.o: $(BUILD)/generated/%.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(call objects,asl) $(BUILD)/obj/asl/lexer.o $(BUILD)/obj/asl/parser.o: | $(GENERATED)

# The command, the node agent, the probe, and the probe's wrappers for each MPI

PRIVATE := $(BUILD)/lib/sounder
ALL_LAYERS := $(call layers,cli report engine db agents wire asl base)

all: $(BUILD)/bin/sounder $(addprefix $(PRIVATE)/,sounder-agent libsounder-probe.so) wrappers lab

# Whether there is Zydis is known only after `make setup`.
lab: $(call layers,wire base)
	@$(if $(filter -DHAVE_ZYDIS,$(PACKAGE_CFLAGS)),$(MAKE) --no-print-directory built-lab,:)
built-lab: $(PRIVATE)/sounder-lab
	@:

$(PRIVATE)/sounder-lab: $(BUILD)/obj/agents/lab/main.o $(call layers,lab wire base)
$(BUILD)/bin/sounder: $(BUILD)/obj/cli/main.o $(ALL_LAYERS)
$(PRIVATE)/sounder-agent: $(BUILD)/obj/agents/node/main.o $(call layers,agents wire asl base)
$(BUILD)/bin/sounder $(PRIVATE)/sounder-agent $(PRIVATE)/sounder-lab:
	@mkdir -p $(@D)
	$(LINK) $^ $(LIBS) -o $@

include agents/probe/old_glibc.mk
$(BUILD)/obj/agents/probe/%.o: LANGUAGE += -fPIC -fvisibility=hidden -fno-plt \
    -ftls-model=initial-exec -include agents/probe/old_glibc.h

# These run before a sanitizer can take calls, so no loop of theirs may become one.
$(addprefix $(BUILD)/obj/agents/probe/,binary.o exports.o sanitizer.o): LANGUAGE += -fno-builtin

# Vector loads of what scalar stores have just written would stall the replay of a trace.
$(BUILD)/obj/agents/import/%.o: LANGUAGE += -fno-tree-slp-vectorize

# Which headers there are is known only after `make setup`.
wrappers: | $(READY)
	@$(if $(strip $(FOUND_MPIS)),\
	    $(MAKE) --no-print-directory $(FOUND_MPIS:%=wrappers-%) \
	        $(foreach mpi,$(MPIS),HEADERS_$(mpi)='$(HEADERS_$(mpi))'),\
	    echo "No mpi.h of Open MPI or MPICH was found, so MPI calls will not be measured: set MPICC.")

# The wrappers are not linked to libmpi: they take the one that the program has loaded. Vector loads
# of what scalar stores have just written would stall them.
define wrappers_for
.PHONY: wrappers-$(1)
wrappers-$(1): $(PRIVATE)/libsounder-$(1).so
	@:
$(PRIVATE)/libsounder-$(1).so: $(subst /probe/mpi/,/probe/$(1)/,$(call objects,agents/probe/mpi))
$(BUILD)/obj/agents/probe/$(1)/%.o: agents/probe/mpi/%.c
	@mkdir -p $$(@D)
	$$(COMPILE) -isystem $$(HEADERS_$(1)) -fno-tree-slp-vectorize -c $$< -o $$@
endef
$(foreach mpi,$(MPIS),$(eval $(call wrappers_for,$(mpi))))

$(PRIVATE)/libsounder-probe.so: $(call objects,agents/probe) | agents/probe/versions.map
$(PRIVATE)/libsounder-probe.so: private LINK += -Wl,--version-script=agents/probe/versions.map
$(PRIVATE)/%.so: $(OLD_LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-z,defs,--hash-style=gnu $(OLD_RELOCATIONS) $(filter %.o,$^) \
	    $(OLD_LIBRARIES) -o $@

# Unit tests. One named LAYER_topic.c is linked with that layer and those below it.

FOREIGN_TESTS := $(if $(findstring x86_64,$(MAKE_HOST)),,testsuite/unit/lab_%)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,\
    $(filter-out $(FOREIGN_TESTS),$(wildcard testsuite/unit/*_*.c)))
BELOW_base := base
BELOW_asl := asl base
BELOW_db := db base
BELOW_wire := wire base
BELOW_lab := lab wire base
BELOW_agents := agents wire asl base
BELOW_report := report db base
BELOW_engine := engine db wire asl base
BELOW_cli := cli report engine db agents wire asl base

.SECONDEXPANSION:
$(BUILD)/testsuite/unit/%: $(BUILD)/obj/testsuite/unit/%.o \
    $$(call layers,$$(BELOW_$$(firstword $$(subst _, ,$$*))))
	@mkdir -p $(@D)
	$(LINK) $^ $(LIBS) -lcmocka -o $@

.PHONY: unit
# Those of the agents watch real processes, and get the machine to themselves.
unit: $(UNIT_TESTS)
	@status=0; for test in $(filter $(BUILD)/testsuite/unit/agents_%,$^); do $$test || status=1; done; \
	    printf '%s\n' $(filter-out $(BUILD)/testsuite/unit/agents_%,$^) | \
	    xargs -P 2 -I TEST sh -c 'TEST > TEST.log 2>&1; status=$$?; cat TEST.log; exit $$status' \
	    && exit $$status

clean:
	rm -rf $(BUILD)

include testsuite/targets.mk testsuite/fuzz/targets.mk testsuite/portable/targets.mk \
    packaging/targets.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
