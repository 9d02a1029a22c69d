/* The judge of a campaign, on simulated histories. */
#include "asl/compile.h"
#include "base/hash.h"
#include "strategies/nightly/judge.h"
#include "testsuite/unit/base_support.h"

#include <math.h>
#include <stdio.h>

enum { HISTORIES = 200, MOST_RUNS = 64 };

/* One run in twenty takes 1.3 to 2 times as long. */
struct machine {
    uint64_t random;
    double noise, outliers;
    double nightly; /* the noise that all runs of one night share */
    size_t runs;
};

static struct judge_rules rules;

static int read_rules(void **state)
{
    (void)state;
    struct asl_program *program = asl_build(&(struct asl_request){0}, &(char *){0}, &(bool){0});
    rules = judge_rules_of(program);
    asl_program_destroy(program);
    return 0;
}

static double uniform(struct machine *machine)
{
    return ((double)(hash_add(0, ++machine->random) >> 11) + 0.5) / 0x1p53;
}

static double normal(struct machine *machine)
{
    double radius = sqrt(-2 * log(uniform(machine)));
    return radius * cos(2 * M_PI * uniform(machine));
}

static struct judgement spend_night(struct machine *machine, night_list *history, double cost)
{
    double values[MOST_RUNS];
    size_t count = 0;
    struct judgement judgement = {.more = 1};
    cost *= exp(machine->nightly * normal(machine));
    while (judgement.more) {
        for (size_t i = 0; i < judgement.more; i++) {
            values[count] = cost * (1 + machine->noise * normal(machine));
            values[count++] *=
                uniform(machine) < machine->outliers ? 1.3 + 0.7 * uniform(machine) : 1;
        }
        judgement = judge(&rules, history, values, count, false);
    }
    machine->runs += count;
    double since = judgement.since ? judgement.since->started : (double)history->count;
    VEC_PUSH(*history, (struct db_night){.started = (double)history->count,
                                         .status = judgement.status,
                                         .value = judgement.value,
                                         .since = since});
    return judgement;
}

/* Returns the alarms. */
static int spend_nights(struct machine *machine, night_list *history, int nights, double cost)
{
    int alarms = 0;
    for (int i = 0; i < nights; i++)
        alarms += spend_night(machine, history, cost).status == NIGHT_REGRESSION;
    return alarms;
}

static void check_rates(const char *name, int fewest, int most)
{
    struct machine machine = {(uint64_t)most << 32, .noise = 0.05, .outliers = 0.05};
    int caught = 0, false_alarms = 0, quiet = 0;
    size_t runs = 0;
    for (int i = 0; i < HISTORIES; i++) {
        night_list history = {0};
        spend_nights(&machine, &history, fewest + i % (most - fewest + 1), 1);
        size_t length = history.count;
        caught += spend_nights(&machine, &history, 1, 1.15);
        for (int k = 0; k < 10; k++, quiet++) {
            history.count = length;
            runs -= machine.runs;
            false_alarms += spend_nights(&machine, &history, 1, 1);
            runs += machine.runs;
        }
        VEC_FREE(history);
    }
    printf("%s: %d of %d slowdowns of 15%% caught at once; %d alarms in %d quiet nights of %.1f "
           "runs\n",
           name, caught, HISTORIES, false_alarms, quiet, (double)runs / quiet);
    assert_true(caught >= 0.9 * HISTORIES);
    assert_true(false_alarms <= quiet / 100);
}

TEST(five_nights_are_enough)
{
    check_rates("After 5 nights", 5, 5);
}

TEST(longer_histories)
{
    check_rates("After 5 to 40 nights", 5, 40);
}

TEST(nights_that_differ_as_a_whole_raise_few_alarms)
{
    struct machine machine = {1, .noise = 0.01, .nightly = 0.08};
    int alarms = 0;
    for (int i = 0; i < 50; i++) {
        night_list history = {0};
        alarms += spend_nights(&machine, &history, 45, 1);
        VEC_FREE(history);
    }
    printf("With 8%% between nights: %d alarms in 2000 quiet nights\n", alarms);
    assert_true(alarms <= 2000 / 25);
}

TEST(an_alarm_lasts_until_it_is_accepted)
{
    struct machine machine = {2, .noise = 0.01};
    night_list history = {0};
    spend_nights(&machine, &history, 6, 1);
    assert_int_equal(spend_nights(&machine, &history, 30, 1.3), 30);
    assert_true(history.items[35].since == 6);
    history.items[35].accepted = true;
    assert_int_equal(spend_nights(&machine, &history, 1, 1.3), 0);
    assert_int_equal(spend_nights(&machine, &history, 1, 1.6), 1);
    VEC_FREE(history);
}

TEST(a_lasting_gain_becomes_the_baseline)
{
    struct machine machine = {3, .noise = 0.01};
    night_list history = {0};
    spend_nights(&machine, &history, 25, 1);
    assert_int_equal(spend_night(&machine, &history, 0.7).status, NIGHT_FASTER);
    assert_int_equal(spend_nights(&machine, &history, 2, 1), 0);
    spend_nights(&machine, &history, 4, 0.7);
    assert_int_equal(spend_nights(&machine, &history, 1, 1), 1);
    VEC_FREE(history);
}

TEST(a_slowdown_that_creeps_in_is_caught)
{
    struct machine machine = {4, .noise = 0.01};
    night_list history = {0};
    int alarms = spend_nights(&machine, &history, 5, 1);
    for (int night = 1; night <= 40; night++)
        alarms = spend_nights(&machine, &history, 1, 1 + 0.005 * night);
    assert_int_equal(alarms, 1);
    VEC_FREE(history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(five_nights_are_enough),
        cmocka_unit_test(longer_histories),
        cmocka_unit_test(nights_that_differ_as_a_whole_raise_few_alarms),
        cmocka_unit_test(an_alarm_lasts_until_it_is_accepted),
        cmocka_unit_test(a_lasting_gain_becomes_the_baseline),
        cmocka_unit_test(a_slowdown_that_creeps_in_is_caught)};
    return cmocka_run_group_tests(tests, read_rules, NULL);
}
