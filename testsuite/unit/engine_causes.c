#include "base_near.h"
#include "engine_evidence.h"

static const struct cause *cause_at(uint64_t site)
{
    evaluate_evidence();
    const struct hypothesis *finding = hypothesis_at("LateSender", site);
    assert_true(finding->listed);
    return finding->cause;
}

/* The ranks are written as digits. */
static const struct cause *expect_cause(uint64_t site, uint64_t function, const char *ranks,
                                        double share)
{
    const struct cause *cause = cause_at(site);
    assert_non_null(cause);
    assert_int_equal(cause->path.items->offset, function);
    assert_near(cause->share, share, 0.01);
    assert_int_equal(cause->rank_count, strlen(ranks));
    for (size_t i = 0; ranks[i]; i++)
        assert_int_equal(cause->ranks[i]->number, ranks[i] - '0');
    return cause;
}

TEST(the_cause_is_the_function_with_the_excess_and_not_the_hottest)
{
    start_engine(2, NULL);
    add_wait(1, RECV, 0, 2);
    add_samples(RECV, 0, HOT, 7.1, 7);
    add_samples(RECV, 0, EXTRA, 2.4, 0.5);
    const struct cause *cause = expect_cause(RECV, EXTRA, "0", 0.95);
    assert_false(cause->blocked || cause->indirect);
    const struct hypothesis *finding = hypothesis_at("LateSender", RECV);
    assert_near(finding->severity, 0.1, 1e-6);
    assert_int_equal(finding->ranks.count, 1);
    assert_int_equal(finding->ranks.items[0], 1);
}

TEST(a_clear_excess_beats_a_larger_one_that_may_be_chance)
{
    start_engine(2, NULL);
    add_wait(1, RECV, 0, 1.1);
    add_samples(RECV, 0, HOT, 8.6, 8);
    add_samples(RECV, 0, EXTRA, 0.5, 0);
    expect_cause(RECV, EXTRA, "0", 0.5 / 1.1);
}

TEST(the_late_rank_may_change)
{
    start_engine(3, NULL);
    for (int late = 0; late < 2; late++) {
        add_wait(late + 1, RECV, late, 2);
        add_samples(RECV, late, EXTRA, 2, 0);
    }
    expect_cause(RECV, EXTRA, "01", 1);
}

TEST(time_off_the_cpu_can_be_the_cause)
{
    start_engine(2, NULL);
    add_wait(1, RECV, 0, 2);
    add_samples(RECV, 0, HOT, 7, 7);
    add_blame(RECV, 0, BLAME_BLOCKED, EXTRA, 2, 0.02);
    assert_true(expect_cause(RECV, EXTRA, "0", 1)->blocked);
}

TEST(a_chain_is_followed_over_two_sites)
{
    start_engine(3, NULL);
    add_wait(1, OTHER_RECV, 0, 2);
    add_samples(OTHER_RECV, 0, EXTRA, 2, 0);
    add_wait(2, RECV, 1, 2.5);
    add_blame(RECV, 1, BLAME_MPI, OTHER_RECV, 2, 0);
    add_samples(RECV, 1, THIRD, 0.5, 0);
    assert_true(expect_cause(RECV, EXTRA, "0", 0.8)->indirect);
    assert_false(expect_cause(OTHER_RECV, EXTRA, "0", 1)->indirect);
}

TEST(a_chain_is_followed_over_four_ranks_at_one_site)
{
    start_engine(4, NULL);
    for (int rank = 1; rank < 4; rank++)
        add_wait(rank, RECV, rank - 1, 2);
    add_samples(RECV, 0, EXTRA, 2, 0);
    add_blame(RECV, 1, BLAME_MPI, RECV, 2, 0);
    add_blame(RECV, 2, BLAME_MPI, RECV, 2, 0);
    assert_true(expect_cause(RECV, EXTRA, "0", 1)->indirect);
}

TEST(a_chain_that_only_goes_round_ends_without_a_cause)
{
    start_engine(2, NULL);
    add_wait(1, RECV, 0, 2);
    add_wait(0, OTHER_RECV, 1, 2);
    add_blame(RECV, 0, BLAME_MPI, OTHER_RECV, 2, 0);
    add_blame(OTHER_RECV, 1, BLAME_MPI, RECV, 2, 0);
    assert_null(cause_at(RECV));
}

TEST(no_cause_is_named_without_a_clear_and_large_excess)
{
    static const struct {
        double late, waiting;
    } rows[] = {
        {0, 0},     /* no samples */
        {8, 8},     /* no difference */
        {8, 7.6},   /* a third of the wait, but one standard error */
        {0.2, 0},   /* clear, but a sixth of the wait */
        {0.5, 2.5}, /* the waiting rank does more */
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        stop_engine(NULL);
        start_engine(2, NULL);
        add_wait(1, RECV, 0, 1.2);
        add_samples(RECV, 0, HOT, rows[i].late, rows[i].waiting);
        assert_null(cause_at(RECV));
        assert_non_null(hypothesis_at("LateSender", RECV)->advice);
    }
}

TEST(waits_without_samples_are_explained_by_the_whole_profiles)
{
    start_engine(2, NULL);
    add_wait(1, RECV, 0, 2);
    for (int rank = 0; rank < 2; rank++) {
        add_count(rank, HOT, "time", 7);
        add_count(rank, EXTRA, "time", rank ? 1 : 3);
    }
    expect_cause(RECV, EXTRA, "0", 1);
}

TEST(waiting_that_both_ranks_did_for_a_third_is_no_cause)
{
    start_engine(3, NULL);
    add_wait(1, RECV, 0, 1);
    add_samples(RECV, 0, EXTRA, 1, 0);
    add_blame(RECV, 0, BLAME_MPI, OTHER_RECV, 3, 0);
    add_blame(RECV, 0, BLAME_MPI, THIRD_RECV, -3, 0);
    add_wait(0, OTHER_RECV, 2, 3);
    add_samples(OTHER_RECV, 2, THIRD, 3, 0);
    add_wait(1, THIRD_RECV, 2, 3);
    add_samples(THIRD_RECV, 2, THIRD, 3, 0);
    assert_false(expect_cause(RECV, EXTRA, "0", 1)->indirect);
}

TEST(among_rivals_a_cause_must_stand_out_further)
{
    for (int rivals = 0; rivals < 2; rivals++) {
        stop_engine(NULL);
        start_engine(2, NULL);
        add_wait(1, RECV, 0, 1.2);
        add_samples(RECV, 0, EXTRA, 4.5, 3.8); /* 2.4 standard errors */
        add_samples(RECV, 0, HOT, 4 * rivals, 4 * rivals);
        add_samples(RECV, 0, THIRD, 4 * rivals, 4 * rivals);
        assert_int_equal(cause_at(RECV) == NULL, rivals);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ENGINE_CASE(the_cause_is_the_function_with_the_excess_and_not_the_hottest),
        ENGINE_CASE(a_clear_excess_beats_a_larger_one_that_may_be_chance),
        ENGINE_CASE(waiting_that_both_ranks_did_for_a_third_is_no_cause),
        ENGINE_CASE(among_rivals_a_cause_must_stand_out_further),
        ENGINE_CASE(the_late_rank_may_change),
        ENGINE_CASE(time_off_the_cpu_can_be_the_cause),
        ENGINE_CASE(a_chain_is_followed_over_two_sites),
        ENGINE_CASE(a_chain_is_followed_over_four_ranks_at_one_site),
        ENGINE_CASE(a_chain_that_only_goes_round_ends_without_a_cause),
        ENGINE_CASE(no_cause_is_named_without_a_clear_and_large_excess),
        ENGINE_CASE(waits_without_samples_are_explained_by_the_whole_profiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
