# Setting up, the demo, the tests, the linters and the benchmarks.

# Debian's own Python is the one that sees Debian's pytest.
PYTHON ?= /usr/bin/python3
MPIFC ?= mpif90
MPIRUN ?= mpirun
REPEAT ?= 1
PYTEST = SOUNDER_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest $(PYTEST_FLAGS)
SCRIPT = SOUNDER_BUILD=$(abspath $(BUILD)) PYTHONPATH=testsuite $(PYTHON)

.PHONY: setup demo test test-long test-cases test-mpis openmpi5 accuracy sanitize \
    sanitized-programs bench bench-tuning docs

setup:
	testsuite/install-packages testsuite/packages.txt

$(BUILD)/examples/%: examples/%.c | $(READY)
	@mkdir -p $(@D)
	$(MPICC) -O2 -g $< -lm -o $@

# With --oversubscribe, two ranks also start on one core. Where there are two, it changes nothing.
demo: all $(BUILD)/examples/heat
	$(BUILD)/bin/sounder search --db $(BUILD)/demo.db -- $(MPIRUN) \
	    $(if $(filter 0,$(shell id -u)),--allow-run-as-root )--oversubscribe -np 2 \
	    $(BUILD)/examples/heat

test: all unit replay
	$(SCRIPT) testsuite/run_tests.py 'not long' $(PYTEST_FLAGS)

test-long: all
	$(SCRIPT) testsuite/run_tests.py long $(PYTEST_FLAGS)

test-cases: all
	@for round in $$(seq $(REPEAT)); do \
	    echo "Round $$round of $(REPEAT)"; $(PYTEST) testsuite/cases || exit; \
	done

openmpi5:
	testsuite/install-openmpi5 $(abspath $(BUILD))/openmpi5

MPI_CASES := mpi- or windows- or io-serial or io-collective or hybrid or mixed-ranks
test-mpis: all openmpi5
	@for mpi in mpich openmpi5; do \
	    SOUNDER_TEST_MPI=$$mpi $(PYTEST) testsuite/cases -k '$(MPI_CASES)' || exit; \
	done

accuracy: all
	$(SCRIPT) testsuite/cases/accuracy.py $(CASES)

SANITIZED = BUILD=$(BUILD)/sanitize \
    CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'

sanitized-programs: | $(READY)
	$(MAKE) $(SANITIZED) $(UNIT_TESTS:$(BUILD)/%=$(BUILD)/sanitize/%)

sanitize: sanitized-programs
	$(MAKE) $(SANITIZED) unit replay

BENCHMARKS := calls whole-runs trace-speed growth centre loops
bench: $(BENCHMARKS:%=bench-%) bench-tuning

$(BENCHMARKS:%=bench-%): bench-%: all
	$(SCRIPT) testsuite/bench/$(subst -,_,$*).py

# Optuna comes from conda-forge. Without micromamba, its column stays empty.
$(BUILD)/optuna:
	-micromamba create -y -q -p $(abspath $@) --override-channels -c conda-forge optuna

bench-tuning: all $(BUILD)/optuna
	$(addprefix OPTUNA_PYTHON=,$(shell ls $(abspath $(BUILD))/optuna/bin/python 2>/dev/null)) \
	    $(SCRIPT) testsuite/bench/tuning.py

docs: all
	$(BUILD)/bin/sounder properties --markdown > docs/catalogue.md

# The linters check the files that git tracks.

LINTERS := lint-format lint-python lint-shell lint-fortran lint-web lint-tidy
.PHONY: lint $(LINTERS)
lint: $(LINTERS)
$(LINTERS): | $(READY)

tracked = $(wildcard $(shell git ls-files $(1)))
# The analyzer gives up on a function after so many steps; its default takes half of CI's time. In
# the MPI wrappers it follows no calls, as each would lead into the whole of the shared memory.
TIDY_STEPS ?= 10000
tidy = printf './%s\n' $(call tracked,$(1)) | xargs -P 2 -I FILE clang-tidy --quiet FILE -- \
    $(2) $(PACKAGE_CFLAGS) $(MPI_CFLAGS) -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STEPS)

lint-format:
	@clang-format --dry-run -Werror $(call tracked,'*.c' '*.h' '*.cpp')

lint-tidy: $(GENERATED)
	@$(call tidy,'*.c' ':!agents/probe/mpi',$(LANGUAGE))
	@$(call tidy,'agents/probe/mpi/*.c',$(LANGUAGE) -Xclang -analyzer-config -Xclang ipa=none)
	@$(call tidy,'*.cpp',-std=c++17 -I. -DOMPI_SKIP_MPICXX)

lint-python:
	flake8 $(call tracked,'*.py')
	mypy --cache-dir $(BUILD)/mypy $(call tracked,'*.py' ':!*/test_*.py' ':!*/conftest.py')

WEB_LINTERS := $(abspath $(BUILD))/npm/node_modules
$(WEB_LINTERS):
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix $(@D) \
	    eslint@8.57.1 stylelint@15.11.0 stylelint-config-recommended@13.0.0

lint-web: | $(WEB_LINTERS)
	$(WEB_LINTERS)/.bin/eslint $(call tracked,'*.js')
	$(WEB_LINTERS)/.bin/stylelint --config-basedir $(WEB_LINTERS) $(call tracked,'*.css')

lint-shell:
	shellcheck $$(git grep -l -E '^#! ?/(usr/)?bin/(env )?(ba)?sh') $(call tracked,'*.bash')

# The stopwatch comes first because others use its module. Each binding of MPI is checked, and
# MPI 4 with MPICH.
STOPWATCH_MODULE := testsuite/cases/programs/stopwatch.f90
MPI_4_PROGRAM := testsuite/system/programs/newer_calls.f90
lint-fortran:
	@mkdir -p $(BUILD)/lint
	for binding in MPIF_H MPI MPI_F08; do \
	    $(MPIFC) -Wall -Werror -fsyntax-only -DUSE_$$binding -J $(BUILD)/lint $(STOPWATCH_MODULE) \
	        $(call tracked,'*.f90' '*.F90' ':!$(STOPWATCH_MODULE)' ':!$(MPI_4_PROGRAM)') || exit; \
	done
	mpif90.mpich -Wall -Werror -fsyntax-only -J $(BUILD)/lint $(MPI_4_PROGRAM)
