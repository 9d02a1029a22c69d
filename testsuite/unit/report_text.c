#include "testsuite/unit/report_sample.h"

/* Commits, renders and closes. */
static char *finish(struct db *db, bool all)
{
    must_commit(db);
    char *text = render(report_text, must_read(db, 1), all);
    db_close(db);
    return text;
}

/* Expects the report to have each of `present` and none of `absent`, however it is wrapped. */
static void expect(struct db *db, const char *const *present, const char *const *absent)
{
    char *text = finish(db, false);
    assert_fits(text, 24);
    flatten(text);
    for (; present && *present; present++)
        assert_contains(text, *present);
    for (; absent && *absent; absent++)
        assert_lacks(text, *absent);
    free(text);
}

/* A wait like the sample's, under a new hypothesis. */
static struct db_finding other_wait(struct db *db, int id, int parent, int step, int place,
                                    const char *property, double severity)
{
    db_put_hypothesis(db, &(struct db_hypothesis){id, parent, step, place, property, "holds",
                                                  .experiments = LIST(2)});
    struct db_finding finding = sample_wait();
    finding.hypothesis = id;
    finding.severity = severity;
    finding.seconds = finding.cause_seconds = 5 * severity;
    return finding;
}

static void the_sample_reads_as_it_should(void **state)
{
    (void)state;
    char *text = finish(begin_sample(sample_run()), false);
    assert_string_equal(
        text, "Sounder run 1: mpirun -np 2 ./solver\n"
              "2 ranks, 2.9 s wall time, 5.6 s core time\n"
              "\n"
              "LateSender   36% of core time (2.0 s)   MPI_Wait in halo (halo.c:42), rank 1\n"
              "  cause      forces (forces.c:17) takes 2.0 s longer on rank 0; called from step "
              "(main.c:12)\n"
              "  try        spread the work evenly: up to 1.6x faster\n"
              "  evidence   experiments 1, 3   (sounder explain 2)\n"
              "\n"
              "Where the time goes\n"
              "  HotSpot     52%  forces (forces.c:17), rank 0\n"
              "  MpiTime     38%  MPI_Wait in halo (halo.c:42), rank 1\n");
    free(text);
}

static void causes_are_put_into_words(void **state)
{
    (void)state;
    const struct {
        int cause;
        bool blocked, indirect;
        struct db_numbers ranks;
        double confidence;
        const char *expected;
    } cases[] = {
        {AT_FORCES, true, false, LIST(1), 1,
         "(forces.c:17) sleeps or blocks 2.0 s longer on rank 0"},
        {AT_FORCES, false, true, LIST(1), 1, "the wait is passed on through other ranks"},
        {AT_FORCES, false, false, LIST(1, 2, 3), 1, "takes longer on rank 0, which explains 2.0 s"},
        {AT_FORCES, false, false, LIST(8, 1, 2, 3), 1, "(halo.c:42), ranks 1-3, 8 "},
        {AT_FORCES, false, false, LIST(1, 3, 5, 7, 9, 10), 1, "ranks 1, 3, 5, 7 and 2 more"},
        {0, false, false, LIST(1), 1, "the delay comes from rank 0, but no one function"},
        {AT_FORCES, false, false, LIST(1), 0.4, "low confidence (40%)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct db *db = begin_sample(sample_run());
        struct db_finding wait = sample_wait();
        wait.cause = cases[i].cause;
        wait.cause_blocked = cases[i].blocked;
        wait.cause_indirect = cases[i].indirect;
        wait.ranks = cases[i].ranks;
        wait.confidence = cases[i].confidence;
        db_set_findings(db, &wait, 1);
        expect(db, WORDS(cases[i].expected), NULL);
    }
}

static void places_with_one_cause_merge_but_only_one_property_adds_up(void **state)
{
    (void)state;
    struct db *db = begin_sample(sample_run());
    struct db_finding findings[] = {sample_wait(),
                                    other_wait(db, 5, 0, 1, AT_MAIN, "LateSender", 0.14),
                                    other_wait(db, 6, 0, 1, AT_REDUCE, "WaitAtCollective", 0.4),
                                    other_wait(db, 7, LATE_SENDER, 1, AT_WAIT, "WrongOrder", 0.36)};
    findings[3].advice = "take messages as they arrive";
    db_set_findings(db, findings, COUNT_OF(findings));
    expect(db,
           WORDS("LateSender 50% of core time (2.7 s) at 2 places at 36% MPI_Wait in halo",
                 "of which WrongOrder 36% (1.8 s) at MPI_Wait in halo (halo.c:42), rank 1: take",
                 "also WaitAtCollective 40% (2.0 s) at MPI_Allreduce in norm", "2.7 s longer",
                 "up to 2.0x faster from LateSender alone", "experiments 1-3"),
           WORDS("40% of core time", "36% of core time"));
}

static void steps_are_named_and_never_merged(void **state)
{
    (void)state;
    struct db_run run = sample_run();
    run.steps = 2;
    struct db *db = begin_sample(run);
    db_put_step(db, &(struct db_step){2, "/bin/post", 4, 1, 1, 1});
    struct db_finding findings[] = {sample_wait(),
                                    other_wait(db, 5, 0, 2, AT_WAIT, "LateSender", 0.06)};
    db_set_findings(db, findings, COUNT_OF(findings));
    expect(db,
           WORDS("2: post (4 ranks, 1.0 s)", "36% of core time", "rank 1, step 1",
                 "6% of core time (300 ms)", "rank 1, step 2", "up to 1.06x faster"),
           NULL);
}

static void put_account(struct db *db, double unexplained)
{
    const struct db_figure figures[] = {
        {SECTION_VERDICT, FIGURE_UNEXPLAINED, .rank = -1, .value = unexplained, .unit = "%"},
        {SECTION_VERDICT, FIGURE_SOUND_LIMIT, .rank = -1, .value = 0.15, .unit = "%"},
        {SECTION_UNEXPLAINED, "asleep", .rank = -1, .value = unexplained, .unit = "%"}};
    db_set_figures(db, figures, COUNT_OF(figures));
}

static void the_all_clear_is_given_only_when_it_is_known(void **state)
{
    (void)state;
    static const struct {
        enum db_state state;
        bool blind;
        double core_seconds, total, unexplained;
        const char *expected;
    } cases[] = {
        {DB_COMPLETE, false, 5.6, 0.1, 0.1, "No problem found: all but 10% of the core time is"},
        {DB_RUNNING, false, 5.6, 0.1, 0.1, "figures so far No problem found so far:"},
        {DB_INTERRUPTED, false, 5.6, 0.1, 0.1, "cut short No problem found in the part that ran:"},
        {DB_COMPLETE, false, 5.6, 0.1, 0.2, "20% of the core time is not explained. 20% asleep"},
        {DB_COMPLETE, false, 5.6, 0.1, NAN, "the run has no account of its time"},
        {DB_COMPLETE, true, 5.6, 0.1, 0.1, "not the whole picture. Note: It is static."},
        {DB_COMPLETE, false, 0, 0, 0, "Nothing was measured, so there is no verdict. Note: It is"},
        {DB_COMPLETE, false, 5.6, NAN, 0, "Nothing was measured, so there is no verdict. Note: It"},
        {DB_RUNNING, false, NAN, NAN, 0, "Nothing has been measured yet."},
        {DB_COMPLETE, false, 5.6, 0.56, 0, "LateSender 10% of core time (560 ms) spread over"},
        {DB_COMPLETE, false, 5.6, 0.56, 0.9, "Not explained: 90% of core time; 90% asleep"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct db_run run = sample_run();
        run.state = cases[i].state;
        run.blind = cases[i].blind;
        run.core_seconds = cases[i].core_seconds;
        unlink("a.db");
        struct db *db = must_open("a.db", DB_WRITE);
        begin_run(db, run);
        db_put_total(db, &(struct db_total){"LateSender", .seconds = cases[i].total});
        db_set_notes(db, WORDS("It is static."), 1);
        put_account(db, cases[i].unexplained);
        expect(db, WORDS(cases[i].expected),
               strstr(cases[i].expected, "No problem") ? NULL : WORDS("No problem"));
    }
}

static void an_unexplained_place_leads_if_it_dwarfs_the_problems(void **state)
{
    (void)state;
    struct db *db = begin_sample(sample_run());
    db_set_findings(db, &(struct db_finding){.hypothesis = LATE_SENDER, .severity = 0.06}, 1);
    put_account(db, 0.9);
    expect(db, WORDS("90% of the core time is not explained. 90% asleep LateSender 6"), NULL);
}

static void a_superseded_total_is_no_problem(void **state)
{
    (void)state;
    struct db *db = begin_sample(sample_run());
    db_put_hypothesis(db, &(struct db_hypothesis){LATE_SENDER, MPI_TIME, 1, AT_WAIT, "LateSender",
                                                  "superseded", .severity = 0.36});
    db_set_findings(db, NULL, 0);
    put_account(db, 0.1);
    expect(db, WORDS("No problem found"), WORDS("LateSender"));
}

static void unmeasured_properties_are_grouped_by_reason(void **state)
{
    (void)state;
    struct db *db = begin_sample(sample_run());
    db_put_total(db, &(struct db_total){"LateRoot", NULL, false, NAN, "no budget"});
    db_put_total(db, &(struct db_total){"EarlyScan", NULL, false, NAN, "no budget"});
    db_put_total(db, &(struct db_total){"HotSpot", NULL, true, 1, "one node was lost"});
    expect(db,
           WORDS("Not measured: EarlyScan, LateRoot: no budget",
                 "Partly measured: HotSpot: one node was lost"),
           NULL);
}

static void places_without_lines_are_named_with_one_hint(void **state)
{
    (void)state;
    struct db *db = begin_sample(sample_run());
    db_put_place(db, &(struct db_place){AT_WAIT, .call = "MPI_Wait", .function = "halo"});
    db_put_place(db, &(struct db_place){AT_FORCES, .object = "/bin/lmp", .offset = 0xbeef});
    char *text = finish(db, false);
    assert_contains(text, "MPI_Wait in halo, rank 1");
    assert_contains(text, "lmp+0xbeef takes");
    assert_contains(text, "build with -g");
    assert_lacks(strstr(text, "build with -g") + 1, "build with -g");
    free(text);
}

static void control_characters_stay_off_the_terminal(void **state)
{
    (void)state;
    struct db_run run = sample_run();
    run.command = WORDS("a\033[2J", "it's\n");
    struct db *db = begin_sample(run);
    db_put_place(db, &(struct db_place){AT_WAIT, .function = "gr\xc3\xbc\xc2\x9b\a"});
    db_put_place(db, &(struct db_place){AT_FORCES, .function = "f\x9b\x7f"});
    expect(db,
           WORDS("\"$(printf 'a\\033[2J')\" \"$(printf 'it\\047s')${IFS#??}\"", "gr\xc3\xbc???",
                 "f?? takes"),
           WORDS("\033", "\x9b", "\a", "\x7f"));
}

static struct db *begin_crowded(void)
{
    enum { COUNT = 300 };
    static const char *const properties[] = {"LateSender", "WaitAtCollective", "LateRoot", "Other"};
    struct db_finding findings[COUNT];
    struct db *db = begin_sample(sample_run());
    char *long_text = xprintf("%0500d", 0);
    for (int i = 0; i < COUNT; i++) {
        char *name =
            xprintf("void solver::Grid<std::vector<double>, 3>::sweep%d<true>(int, int)", i);
        db_put_place(db, &(struct db_place){10 + i, AT_STEP, .function = name});
        findings[i] = other_wait(db, 10 + i, 0, 1, 10 + i, properties[i % 4], 0.003 - 1e-6 * i);
        findings[i].cause = 10 + i / 40;
        findings[i].observation = i >= 280;
        findings[i].advice = long_text;
        db_put_total(db, &(struct db_total){name, NULL, false, NAN, name});
        free(name);
    }
    db_set_findings(db, findings, COUNT);
    db_set_notes(db, WORDS(long_text, "2", "3", "4", "the last note"), 5);
    free(long_text);
    return db;
}

static void a_crowded_run_is_cut_and_counts_what_is_left_out(void **state)
{
    (void)state;
    char *text = finish(begin_crowded(), false);
    assert_fits(text, 42);
    assert_contains(flatten(text), "Left out: 5 smaller problems, 7 places, 1 related finding, 16 "
                                   "observations, 2 notes, 298 measurement gaps (sounder report 1 "
                                   "--all)");
    assert_contains(text, "solver::Grid::sweep0 takes");
    free(text);
    text = flatten(finish(begin_crowded(), true));
    assert_lacks(text, "Left out");
    assert_contains(text, "the last note");
    assert_contains(text, "sweep279<true>(int, int), rank 1 (sounder explain 283)");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_sample_reads_as_it_should),
        SCRATCH_TEST(causes_are_put_into_words),
        SCRATCH_TEST(places_with_one_cause_merge_but_only_one_property_adds_up),
        SCRATCH_TEST(steps_are_named_and_never_merged),
        SCRATCH_TEST(the_all_clear_is_given_only_when_it_is_known),
        SCRATCH_TEST(a_superseded_total_is_no_problem),
        SCRATCH_TEST(an_unexplained_place_leads_if_it_dwarfs_the_problems),
        SCRATCH_TEST(unmeasured_properties_are_grouped_by_reason),
        SCRATCH_TEST(places_without_lines_are_named_with_one_hint),
        SCRATCH_TEST(control_characters_stay_off_the_terminal),
        SCRATCH_TEST(a_crowded_run_is_cut_and_counts_what_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
