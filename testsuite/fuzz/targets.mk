# The fuzzers. `make fuzz` leaves an input that fails in $(BUILD)/fuzz/; once the fault is mended, it
# goes to failures/NAME/, which `make test` and `make sanitize` replay.

FUZZERS ?= asl wire spool loops
FUZZ_SECONDS ?= 600
# Tracing comparisons halves the speed, and tells little of tables and packed numbers.
FUZZ_FLAGS := -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
    -fno-sanitize-coverage=trace-cmp
FUZZ_LAYERS := $(call layers,report engine db agents lab wire asl base)
LONGEST_asl := 8192
LONGEST_wire := 32768
LONGEST_spool := 32768
LONGEST_loops := 4096

.PHONY: fuzz fuzzers replay

$(BUILD)/replay-%: $(BUILD)/obj/testsuite/fuzz/%.o $(BUILD)/obj/testsuite/fuzz/replay.o $(FUZZ_LAYERS)
	$(LINK) $^ $(LIBS) -o $@

replay: $(patsubst testsuite/fuzz/failures/%,$(BUILD)/replay-%,$(wildcard testsuite/fuzz/failures/*))
	@for replay in $^; do $$replay testsuite/fuzz/failures/$${replay##*-}/* || exit; done

$(BUILD)/fuzzer-wire $(BUILD)/fuzzer-spool: $(BUILD)/obj/testsuite/fuzz/mutator.o
$(BUILD)/fuzzer-%: $(BUILD)/obj/testsuite/fuzz/%.o $(FUZZ_LAYERS)
	$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@

$(BUILD)/fuzz/corpus: | all
	$(SCRIPT) testsuite/fuzz/seeds.py $@

fuzzers: | $(READY)
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g $(FUZZ_FLAGS)' \
	    $(FUZZERS:%=$(BUILD)/fuzz/fuzzer-%)

fuzz: $(FUZZERS:%=fuzz-%)
fuzz-%: fuzzers $(BUILD)/fuzz/corpus
	$(BUILD)/fuzz/fuzzer-$* -max_total_time=$(FUZZ_SECONDS) -max_len=$(LONGEST_$*) -timeout=10 \
	    -malloc_limit_mb=512 -artifact_prefix=$(BUILD)/fuzz/$*- $(BUILD)/fuzz/corpus/$* \
	    $(wildcard testsuite/fuzz/failures/$*) 2> $(BUILD)/fuzz/$*.log \
	    || { tail -n 60 $(BUILD)/fuzz/$*.log; false; }
	@tail -n 2 $(BUILD)/fuzz/$*.log
