#include "engine_evidence.h"

/* What the library cannot decide at a site from the census of add_site. */
static const char *const WAITS[] = {"late_sender",     "late_receiver", "barrier_wait",
                                    "finalize_wait",   "late_root",     "early_reduce",
                                    "collective_wait", "early_scan"};

static const struct spending CHEAP = {.calls = 1e6}, SPENT = {.rest = 100, .calls = 1e6};

static bool plan(struct spending spending, bool closing)
{
    evaluate_evidence();
    experiment_free(&engine.experiment);
    return planner_next(&engine.planner, engine.model, spending, closing, &engine.experiment);
}

static bool asks_for(const char *pattern)
{
    VEC_EACH (asked, engine.experiment.patterns)
        if (*asked == pattern_index(pattern))
            return true;
    return false;
}

/* The experiment is for the library's waits and at most one more pattern, at one site. */
static void expect_waits_at(uint64_t site, const char *further)
{
    for (size_t i = 0; i < COUNT_OF(WAITS); i++)
        assert_true(asks_for(WAITS[i]));
    assert_true(!further || asks_for(further));
    assert_int_equal(engine.experiment.patterns.count, COUNT_OF(WAITS) + (further != NULL));
    assert_int_equal(engine.experiment.causes.count, 0);
    assert_int_equal(engine.experiment.places.count, 1);
    assert_int_equal(engine.experiment.places.items[0]->frame.offset, site);
}

static void add_no_waits(uint64_t site, double coverage)
{
    for (size_t i = 0; i < COUNT_OF(WAITS); i++)
        add_scaled(1, site, WAITS[i], 0, coverage, 0);
}

/* Plans until nothing is asked, while no agent answers. */
static int count_experiments(struct spending spending, bool closing)
{
    int count = 0;
    while (plan(spending, closing))
        assert_true(++count < 10);
    return count;
}

TEST(open_hypotheses_are_measured_where_it_matters)
{
    start_engine(2, NULL);
    add_site(1, RECV, 4);
    add_site(1, BARRIER, 0.001);
    add_site(1, OTHER_RECV, 4);
    add_no_waits(OTHER_RECV, 1);
    assert_true(plan(CHEAP, false));
    expect_waits_at(RECV, NULL);
    assert_non_null(strstr(engine.experiment.reason, "MPI_Recv"));
    assert_false(engine.experiment.past);
}

TEST(a_small_site_is_examined_once_the_program_has_ended)
{
    start_engine(2, NULL);
    add_site(1, BARRIER, 0.001);
    assert_false(plan(CHEAP, false));
    assert_true(plan(CHEAP, true));
    expect_waits_at(BARRIER, NULL);
    assert_true(engine.experiment.past);
    assert_false(plan(CHEAP, true));
}

TEST(the_census_decides_which_further_patterns_are_needed)
{
    static const struct {
        double transfers, bytes;
        const char *pattern;
    } rows[] = {
        {1e5, 8e5, "latency"}, {CALLS, CALLS * 8192, "transferring"}, {CALLS, 1e9, "transferring"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        stop_engine(NULL);
        start_engine(2, NULL);
        add_site(1, RECV, 4);
        add_count(1, RECV, "transfers", rows[i].transfers);
        add_count(1, RECV, "bytes", rows[i].bytes);
        assert_true(plan(CHEAP, false));
        expect_waits_at(RECV, rows[i].pattern);
    }
}

TEST(a_users_pattern_is_asked_for_and_decides_the_property)
{
    start_engine(2, "examples/properties/slow_delivery.asl");
    assert_true(planner_long_calls(&engine.planner, &engine.experiment));
    assert_true(asks_for("slow_delivery"));
    add_site(1, RECV, 4);
    assert_true(plan(CHEAP, false));
    expect_waits_at(RECV, "slow_delivery");

    add_no_waits(RECV, 1);
    add_scaled(1, RECV, "slow_delivery", 3, 1, 0);
    assert_false(plan(CHEAP, false));
    assert_true(hypothesis_at("SlowDelivery", RECV)->listed);
}

TEST(a_cause_is_asked_for_once_its_property_holds_and_until_it_is_clear)
{
    start_engine(2, NULL);
    add_site(1, RECV, 4);
    assert_true(plan(CHEAP, false));
    expect_waits_at(RECV, NULL);

    add_no_waits(RECV, 1);
    add_wait(1, RECV, 0, 4);
    assert_true(plan(CHEAP, false));
    assert_int_equal(engine.experiment.causes.count, 1);
    assert_int_equal(engine.experiment.causes.items[0], pattern_index("late_sender"));
    assert_true(engine.experiment.hertz > 0);
    assert_true(asks_for("late_sender") && asks_for("wrong_order"));
    assert_int_equal(engine.experiment.patterns.count, 2);

    add_scaled(1, RECV, "wrong_order", 0, 1, 0);
    add_samples(RECV, 0, EXTRA, 4, 0);
    assert_false(plan(CHEAP, false));
    assert_false(plan(CHEAP, true));
}

TEST(nothing_is_asked_at_overhead_0)
{
    start_engine(2, NULL);
    engine.planner.overhead = 0;
    add_site(1, RECV, 4);
    assert_false(planner_long_calls(&engine.planner, &engine.experiment));
    assert_false(plan(CHEAP, false));
    assert_false(plan(CHEAP, true));
}

TEST(asking_stops_when_no_answer_comes)
{
    start_engine(2, NULL);
    add_site(1, BARRIER, 4);
    add_wait(1, RECV, 0, 4);
    assert_true(count_experiments(CHEAP, false) > 0);
    assert_int_equal(count_experiments(CHEAP, true), 1);
}

TEST(a_site_that_has_grown_is_examined_again_within_the_budget)
{
    start_engine(2, NULL);
    add_site(1, RECV, 1);
    assert_true(plan(SPENT, false));
    add_no_waits(RECV, 0.1);
    add_site(1, RECV, 1.1);
    assert_false(plan(CHEAP, false));
    add_site(1, RECV, 3);
    assert_false(plan(SPENT, false));
    assert_int_equal(count_experiments(CHEAP, false), 1);
}

TEST(unmeasured_is_not_zero)
{
    static const struct {
        double coverage, blind; /* of 4 s in which no wait was found */
        enum status status;
        bool has_total, has_gap;
    } rows[] = {
        {NAN, 4, STATUS_OPEN, false, true},
        {0.1, 3.5, STATUS_OPEN, false, true},
        {0.1, 1.5, STATUS_REJECTED, true, true},
        {0.1, 0, STATUS_REJECTED, true, false},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        stop_engine(NULL);
        start_engine(2, NULL);
        add_site(1, RECV, 4);
        for (size_t k = 0; k < COUNT_OF(WAITS) && !isnan(rows[i].coverage); k++)
            add_scaled(1, RECV, WAITS[k], 0, rows[i].coverage, rows[i].blind);
        evaluate_evidence();
        const struct hypothesis *hypothesis = hypothesis_at("LateSender", RECV);
        struct gaps gaps = gaps_find(engine.model, &engine.hypotheses,
                                     &(struct circumstances){.end = &(struct launch_end){0}});
        VEC_FREE(gaps.notes);
        assert_int_equal(hypothesis->status, rows[i].status);
        assert_int_equal(!gaps.unknown[hypothesis->property], rows[i].has_total);
        assert_int_equal(gaps.properties[hypothesis->property] != NULL, rows[i].has_gap);
        assert_int_equal(gaps.blind, rows[i].has_gap);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ENGINE_CASE(open_hypotheses_are_measured_where_it_matters),
        ENGINE_CASE(a_small_site_is_examined_once_the_program_has_ended),
        ENGINE_CASE(the_census_decides_which_further_patterns_are_needed),
        ENGINE_CASE(a_users_pattern_is_asked_for_and_decides_the_property),
        ENGINE_CASE(a_cause_is_asked_for_once_its_property_holds_and_until_it_is_clear),
        ENGINE_CASE(nothing_is_asked_at_overhead_0),
        ENGINE_CASE(asking_stops_when_no_answer_comes),
        ENGINE_CASE(a_site_that_has_grown_is_examined_again_within_the_budget),
        ENGINE_CASE(unmeasured_is_not_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
