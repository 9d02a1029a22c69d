#include "agents/match/tally.h"

#include "base/alloc.h"
#include "base_near.h"

enum { QUICK = 1, SLOW = 6 };

/* So many more calls of one length are made; some are examined, and each yields `value`. */
struct stretch {
    unsigned stratum;
    double seconds;
    int calls, examined;
    double value;
};

static const struct row {
    const char *name;
    struct stretch stretches[3];
    double value, blind;
} rows[] = {
    {"examined calls are scaled to all", {{SLOW, 0.01, 1000, 20, 0.004}}, 4, 0},
    {"nothing examined is blind", {{SLOW, 0.01, 1000, 0, 0}}, 0, 10},
    {"quick calls do not speak for slow ones",
     {{QUICK, 1e-5, 1000, 100, 1e-5}, {SLOW, 1, 3, 0, 0}},
     0.01,
     3},
    {"each stratum has its own share",
     {{QUICK, 1e-5, 100000, 1000, 0}, {SLOW, 1, 3, 1, 0.9}},
     2.7,
     0},
    {"a late phase does not speak for an early one",
     {{SLOW, 0.01, 2000, 20, 0}, {SLOW, 0.01, 1000, 500, 0.01}},
     10,
     0},
    {"an early phase does not speak for a late one",
     {{SLOW, 0.01, 1000, 500, 0.01}, {SLOW, 0.01, 2000, 20, 0}},
     10,
     0},
    {"unexamined calls go on like the latest phase",
     {{SLOW, 0.01, 100, 50, 0}, {SLOW, 0.01, 100, 50, 0.01}, {SLOW, 0.01, 300, 0, 0}},
     4,
     0},
    {"one call among many is steadied by the stretch before",
     {{SLOW, 0.01, 100, 19, 0}, {SLOW, 0.01, 1000, 1, 0.01}},
     0.5,
     0},
    {"a few calls that are all there were count as they are",
     {{SLOW, 0.01, 100, 50, 0}, {SLOW, 0.01, 2, 2, 0.01}},
     0.02,
     0},
};

static void estimates(void **state)
{
    const struct row *row = *state;
    struct tally tally = {0};
    struct extent census[STRATA] = {0};
    int examined = 0;
    for (size_t i = 0; i < COUNT_OF(row->stretches); i++) {
        struct stretch stretch = row->stretches[i];
        census[stretch.stratum].calls += stretch.calls;
        census[stretch.stratum].seconds += stretch.calls * stretch.seconds;
        for (int k = 0; k < stretch.examined; k++, examined++)
            tally_add(&tally, stretch.stratum, stretch.value, stretch.seconds);
        tally_estimate(&tally, census, true);
    }
    struct estimate estimate = tally_estimate(&tally, census, true);
    assert_near(estimate.value, row->value, 1e-6);
    assert_near(estimate.by_stratum[QUICK] + estimate.by_stratum[SLOW], row->value, 1e-6);
    assert_near(estimate.blind, row->blind, 1e-6);
    assert_int_equal(estimate.examined.calls, examined);
}

TEST(a_time_grows_with_time_and_a_count_with_calls)
{
    for (int is_time = 0; is_time < 2; is_time++) {
        struct tally tally = {0};
        tally_add(&tally, SLOW, 0.5, 1);
        struct extent census[STRATA] = {[SLOW] = {.seconds = 30, .calls = 10}};
        assert_near(tally_estimate(&tally, census, is_time).value, is_time ? 15 : 5, 1e-6);
    }
}

int main(void)
{
    struct CMUnitTest tests[1 + COUNT_OF(rows)] = {
        cmocka_unit_test(a_time_grows_with_time_and_a_count_with_calls)};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        tests[1 + i] = (struct CMUnitTest){
            .name = rows[i].name, .test_func = estimates, .initial_state = (void *)&rows[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
