/* Whole tunings of simulated programs. */
#include "strategies/tuning/schedule.h"
#include "testsuite/unit/base_support.h"

/* The true cost of a setting after so many runs, or NaN if it crashes. */
typedef double program(const struct setting *setting, size_t runs);

static struct space grid(int parameters, int values)
{
    struct space space = {0};
    for (int i = 0; i < parameters; i++) {
        struct parameter parameter = {.name = arena_printf(&space.arena, "p%d", i)};
        for (int k = 0; k < values; k++)
            VEC_PUSH(parameter.values, space_value(arena_printf(&space.arena, "%d", k)));
        space_settle(&parameter);
        VEC_PUSH(space.parameters, parameter);
    }
    return space;
}

static struct db_tuning simulate(const struct schedule *schedule, program *cost, double noise)
{
    struct db_tuning tuning = {0};
    struct random random = {~schedule->seed};
    VEC_EACH (parameter, schedule->space->parameters) {
        struct db_parameter described = {.name = parameter->name};
        VEC_EACH (value, parameter->values)
            VEC_PUSH(described.values, (struct db_choice){.text = value->text});
        VEC_PUSH(tuning.parameters, described);
    }
    for (struct turn turn; schedule_next(schedule, &tuning, &turn);) {
        double value =
            cost(&turn.setting, tuning.trials.count) * exp(noise * random_normal(&random));
        VEC_PUSH(tuning.trials,
                 (struct db_trial){turn.purpose, isnan(value) ? TRIAL_FAILED : TRIAL_OK,
                                   turn.setting, .seconds = value, .value = value});
        tuning.seconds += fmax(0, value);
    }
    schedule_conclude(schedule, &tuning, true);
    return tuning;
}

static double flat(const struct setting *setting, size_t runs)
{
    (void)setting, (void)runs;
    return 1;
}

static double warming(const struct setting *setting, size_t runs)
{
    (void)setting;
    return pow(0.95, (double)runs);
}

/* 2 at the baseline and 1 at (3, 2). The third parameter does nothing. */
static double bowl(const struct setting *setting, size_t runs)
{
    (void)runs;
    if (setting->at[0] == 4 && setting->at[1] >= 3)
        return NAN;
    return 1 + (pow(setting->at[0] - 3, 2) + 2 * pow(setting->at[1] - 2, 2)) / 17;
}

/* The best setting crashes once it is being confirmed. */
static double treacherous(const struct setting *setting, size_t runs)
{
    if (setting->at[0] == 2)
        return runs > 6 ? NAN : 1;
    return setting->at[0] ? 2 : 4;
}

static int gains(program *cost, double noise, int tunings, size_t runs)
{
    struct space space = grid(2, 5);
    int claimed = 0;
    for (int seed = 0; seed < tunings; seed++) {
        struct db_tuning tuning = simulate(
            &(struct schedule){&space, &method_model, (uint64_t)seed, runs, INFINITY}, cost, noise);
        claimed += tuning.improved;
        db_tuning_free(&tuning);
    }
    space_free(&space);
    return claimed;
}

TEST(noise_is_seldom_taken_for_a_gain)
{
    int claimed = gains(flat, 0.2, 1000, 28);
    print_message("%d of 1000 tunings claim a gain\n", claimed);
    assert_in_range(claimed, 0, 50);
}

TEST(a_program_that_gets_faster_by_itself_earns_nothing)
{
    assert_in_range(gains(warming, 0.01, 40, 28), 0, 1);
}

TEST(the_interval_covers_the_true_gain_and_the_effects_are_right)
{
    struct space space = grid(3, 5);
    int covered = 0, near = 0, named = 0, misnamed = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct db_tuning tuning =
            simulate(&(struct schedule){&space, &method_model, seed, 36, INFINITY}, bowl, 0.04);
        double truth = 2 / bowl(&tuning.candidate, 0);
        assert_true(tuning.improved);
        covered += tuning.low <= truth && truth <= tuning.high;
        near += truth > 1.85;
        named += tuning.parameters.items[0].mattered && tuning.parameters.items[1].mattered;
        misnamed += tuning.parameters.items[2].mattered;
        db_tuning_free(&tuning);
    }
    assert_in_range(covered, 34, 40);
    assert_in_range(near, 36, 40);
    assert_in_range(named, 32, 40);
    assert_in_range(misnamed, 0, 2);
    space_free(&space);
}

TEST(of_many_parameters_no_idle_one_is_named)
{
    struct space space = grid(30, 20);
    for (uint64_t seed = 0; seed < 3; seed++) {
        struct db_tuning tuning =
            simulate(&(struct schedule){&space, &method_model, seed, 40, INFINITY}, bowl, 0.01);
        for (size_t i = 2; i < tuning.parameters.count; i++)
            assert_false(tuning.parameters.items[i].mattered);
        db_tuning_free(&tuning);
    }
    space_free(&space);
}

TEST(no_method_passes_the_limits)
{
    struct space space = grid(2, 5);
    struct random random = {1};
    for (uint64_t seed = 0; seed < 150; seed++) {
        struct schedule schedule = {&space, methods[seed % 3], seed, 1 + random_below(&random, 50),
                                    2 + 80 * random_uniform(&random)};
        struct db_tuning tuning = simulate(&schedule, flat, 0);
        assert_in_range(db_tuning_runs(&tuning), 1, schedule.runs);
        assert_true(tuning.seconds <= schedule.budget);
        assert_false(tuning.improved);
        db_tuning_free(&tuning);
    }
    space_free(&space);
}

TEST(every_method_gets_to_every_setting_once)
{
    struct space space = grid(2, 5);
    for (size_t i = 0; methods[i]; i++) {
        struct db_tuning tuning =
            simulate(&(struct schedule){&space, methods[i], 7, 100, INFINITY}, bowl, 0);
        struct history history = history_of(&tuning);
        size_t explored = 0;
        VEC_EACH (trial, tuning.trials)
            explored += trial->purpose == TRIAL_EXPLORATION;
        assert_int_equal(history.observations.entries.count, 25);
        assert_int_equal(explored, 24);
        assert_true(tuning.improved && fabs(tuning.ratio - 2) < 1e-9);
        history_free(&history);
        db_tuning_free(&tuning);
    }
    space_free(&space);
}

TEST(a_candidate_that_fails_late_gives_way_to_the_next)
{
    struct space space = grid(1, 3);
    struct db_tuning tuning =
        simulate(&(struct schedule){&space, &method_exhaustive, 1, 40, INFINITY}, treacherous, 0);
    assert_true(tuning.improved && fabs(tuning.ratio - 2) < 1e-9);
    assert_int_equal(tuning.candidate.at[0], 1);
    db_tuning_free(&tuning);
    space_free(&space);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_is_seldom_taken_for_a_gain),
        cmocka_unit_test(a_program_that_gets_faster_by_itself_earns_nothing),
        cmocka_unit_test(the_interval_covers_the_true_gain_and_the_effects_are_right),
        cmocka_unit_test(of_many_parameters_no_idle_one_is_named),
        cmocka_unit_test(no_method_passes_the_limits),
        cmocka_unit_test(every_method_gets_to_every_setting_once),
        cmocka_unit_test(a_candidate_that_fails_late_gives_way_to_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
