/* `explain` and `runs`. */
#include "testsuite/unit/report_sample.h"

/* Expects the parts in that order, however they are wrapped. */
static void assert_in_order(char *text, const char *const *parts)
{
    for (const char *rest = flatten(text); *parts; rest = strstr(rest, *parts++))
        assert_contains(rest, *parts);
    free(text);
}

static char *explain_the_wait(struct db *db, bool all)
{
    must_commit(db);
    char *text = render(report_explain, db_read_finding(db, 2, NULL), all);
    db_close(db);
    return text;
}

static void the_search_is_told_from_the_top(void **state)
{
    (void)state;
    assert_in_order(
        explain_the_wait(begin_sample(sample_run()), false),
        WORDS("Finding 2 of run 1: LateSender, 36% of core time (2.0 s)", "A message is late.",
              "MpiTime holds at 38% (finding 1): s.time > 0 s", "LateSender holds at 36%",
              "MpiSite.late_sender = 2.0 s (scaled from 12%)", "LateReceiver rejected: no send",
              "* experiment 1: census", "where everywhere experiment 2: patterns, at 500 ms for",
              "200 events why MpiTime holds at 38%. measured MpiSite.late_sender where MPI_Wait",
              "* experiment 3: causes", "MpiSite.late_sender rank 1: 2 (scaled from 12%)",
              "MpiSite.time rank 1: 2.1, rank 0: 0.03",
              "forces (forces.c:17) called from step (main.c:12) called from main (main.c:30)"));
}

static struct db *begin_long_run(void)
{
    struct db *db = begin_sample(sample_run());
    for (int i = 4; i < 1000; i++) {
        char *reason = i < 500 ? xprintf("MpiTime holds at %.1f%%.", 0.1 * i)
                               : xprintf("Function %c%c is new.", 'a' + i % 26, 'a' + i / 52);
        db_put_experiment(db, &(struct db_experiment){i, 1, i == 999 ? "long calls" : "patterns",
                                                      reason, WORDS("MpiSite.late_sender"),
                                                      LIST(AT_WAIT), i, 0.1, 1});
        db_put_evidence(db, &(struct db_evidence){1, 1, AT_WAIT, i, "MpiSite.calls", i, 1, NULL});
        free(reason);
    }
    return db;
}

static void long_runs_are_folded(void **state)
{
    (void)state;
    char *text = explain_the_wait(begin_long_run(), false);
    assert_fits(text, 70);
    assert_in_order(text, WORDS("experiments 2, 4-499: patterns, 497 times", "696 events",
                                "experiment 999: long calls", "more experiments", "rank 999: 999",
                                "and 992 more down to 4", "Add --all"));
    assert_in_order(explain_the_wait(begin_long_run(), true),
                    WORDS("experiment 4:", "experiment 998:", "rank 5: 5, rank 4: 4"));
}

static void a_withdrawn_finding_says_so(void **state)
{
    (void)state;
    struct db *db = begin_sample(sample_run());
    db_set_findings(db, NULL, 0);
    assert_in_order(explain_the_wait(db, false),
                    WORDS("LateSender, withdrawn", "MPI_Wait in halo"));
}

static void runs_are_listed_with_their_state_and_top_problem(void **state)
{
    (void)state;
    struct db *db = open_sample("a.db");
    struct db_run run = sample_run();
    run.exit_status = 3;
    assert_int_equal(db_add_run(db, &run, NULL), 0);
    run.state = DB_INTERRUPTED;
    run.blind = true;
    run.job = "7\033";
    assert_int_equal(db_add_run(db, &run, NULL), 0);
    struct db_listing *listing = db_list_runs(db, NULL, NULL);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    report_runs(out, listing, &(struct report_options){0});
    fclose(out);
    assert_fits(text, 4);
    assert_in_order(text, WORDS("complete 2 2.9 s LateSender 36% mpirun -np 2 ./solver",
                                "exit 3 2 2.9 s - mpirun", "cut short", "not measured [job 7?]"));
    db_listing_destroy(listing);
    db_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_search_is_told_from_the_top),
        SCRATCH_TEST(long_runs_are_folded),
        SCRATCH_TEST(a_withdrawn_finding_says_so),
        SCRATCH_TEST(runs_are_listed_with_their_state_and_top_problem),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
