/* The Counters family and the scaling of counts, on made-up evidence. */
#include "engine_evidence.h"

#include "agents/wire/counters.h"
#include "base_near.h"

enum { CYCLES, INSTRUCTIONS, CACHE, BRANCH, FETCH, TLB, EVENTS };

static const char *const NAMES[EVENTS] = {"PAPI_TOT_CYC", "PAPI_TOT_INS", "last-level-misses",
                                          "PAPI_BR_MSP",  "code-misses",  "page-walks"};
static const char *const FAMILY[] = {"LowIpc", "CacheMisses", "BranchMisprediction",
                                     "InstructionCacheMisses", "TlbMisses"};

/* A function of 8 s and 24e9 cycles, with its other events for each cycle. */
static const struct row {
    double rates[EVENTS];
    const char *found; /* NULL for a healthy twin */
    double seconds;
} ROWS[] = {
    {{1, 2.5, 1e-5, 1e-4, 1e-4, 1e-5}, NULL, 0},
    {{1, 2.5, 0.01, 0.02, 0.03, 0.02}, NULL, 0}, /* misses that hold nothing up */
    {{1, 0.2, 1e-5, 1e-4, 1e-4, 1e-5}, "LowIpc", 4},
    {{1, 0.35, 0.01, 1e-4, 1e-4, 1e-5}, "CacheMisses", 4.8},
    {{1, 0.5, 0.1, 1e-4, 1e-4, 1e-5}, "CacheMisses", 6}, /* bounded by what it does get done */
    {{1, 0.6, 1e-5, 0.03, 1e-4, 1e-5}, "BranchMisprediction", 3.84},
    {{1, 0.9, 1e-5, 1e-4, 0.04, 1e-5}, "InstructionCacheMisses", 3.2},
    {{1, 0.6, 1e-5, 1e-4, 1e-4, 0.02}, "TlbMisses", 4},
};

/* Each event is counted for that share of the time. */
static void add_events(uint64_t place, double seconds, const double *rates, double share)
{
    for (int i = 0; i < EVENTS; i++) {
        add_count(0, place, PRINT(EVENT_PREFIX "%s", NAMES[i]), 3e9 * seconds * rates[i] * share);
        if (share < 1)
            add_count(0, place, PRINT(EVENT_PREFIX "%s" SEEN_SUFFIX, NAMES[i]), seconds * share);
    }
    add_count(0, place, COUNTABLE_TIME, seconds);
}

static void add_function(const double *rates, double seconds, double share)
{
    add_count(0, HOT, "time", seconds);
    add_count(0, HOT, "samples", 100 * seconds);
    add_events(HOT, seconds, rates, share);
}

static void expect_only(const char *found, double seconds)
{
    evaluate_evidence();
    for (size_t i = 0; i < COUNT_OF(FAMILY); i++) {
        const struct hypothesis *hypothesis = hypothesis_at(FAMILY[i], HOT);
        assert_int_equal(hypothesis->listed, found && strcmp(found, FAMILY[i]) == 0);
        if (hypothesis->listed)
            assert_near(hypothesis->severity * LIFETIME, seconds, 1e-3);
    }
}

TEST(each_problem_is_found_alone_whatever_its_turns)
{
    for (const struct row *row = ROWS; row < ROWS + COUNT_OF(ROWS); row++) {
        for (int groups = 1; groups <= 4; groups += 3) {
            start_engine(1, NULL);
            add_function(row->rates, 8, 1.0 / groups);
            add_events(0, LIFETIME, row->rates, groups > 1 ? 0.5 : 1);
            expect_only(row->found, row->seconds);
            stop_engine(NULL);
        }
    }
}

TEST(code_that_ran_in_other_turns_has_no_count)
{
    start_engine(1, NULL);
    add_function(ROWS[3].rates, 8, 0.001);
    add_events(0, LIFETIME, ROWS[3].rates, 0.2);
    expect_only(NULL, 0);
    assert_int_equal(hypothesis_at("CacheMisses", HOT)->status, STATUS_OPEN);
}

TEST(without_counts_nothing_is_rejected)
{
    start_engine(1, NULL);
    add_count(0, HOT, "time", 8);
    evaluate_evidence();
    for (size_t i = 0; i < COUNT_OF(FAMILY); i++)
        assert_int_equal(hypothesis_at(FAMILY[i], HOT)->status, STATUS_OPEN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ENGINE_CASE(each_problem_is_found_alone_whatever_its_turns),
                                       ENGINE_CASE(code_that_ran_in_other_turns_has_no_count),
                                       ENGINE_CASE(without_counts_nothing_is_rejected)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
