/* What is written is read back. */
#include "testsuite/unit/db_sample.h"

#include "base/clock.h"
#include "base/embed.h"

#include <limits.h>
#include <sqlite3.h>
#include <sys/wait.h>

EMBED(format_1, "testsuite/unit/db_format1.sql");

static void assert_numbers(struct db_numbers actual, struct db_numbers expected)
{
    assert_int_equal(actual.count, expected.count);
    assert_memory_equal(actual.items, expected.items, expected.count * sizeof(int));
}

static void assert_sample_run(const struct db_run *run)
{
    struct db_run expected = sample_run();
    for (size_t i = 0; expected.command[i]; i++)
        assert_string_equal(run->command[i], expected.command[i]);
    assert_null(run->command[4]);
    assert_string_equal(run->folder, expected.folder);
    assert_string_equal(run->host, expected.host);
    assert_string_equal(run->strategy, expected.strategy);
    assert_null(run->job);
    assert_true(run->pid == expected.pid && run->started == expected.started);
    assert_true(run->state == DB_COMPLETE && run->exit_status == 0 && !run->blind);
    assert_true(run->launches == 1 && run->steps == 1 && run->ranks == 2 && run->nodes == 1);
    assert_true(run->threshold == 0.05 && run->wall_seconds == 2.9 && run->core_seconds == 5.6);
    assert_true(run->calls == expected.calls && run->calls_examined == 300);
    assert_true(run->calls_unmatched == 2 && run->overhead_seconds == 0.01);
}

static void assert_sample(struct db *db)
{
    struct db_snapshot *snapshot = db_read_finding(db, 2, NULL);
    assert_non_null(snapshot);
    assert_sample_run(&snapshot->run);
    assert_string_equal(snapshot->steps.items[0].program, "/home/a/solver");

    const struct db_place *place = db_find_place(snapshot, AT_FORCES);
    assert_true(place->parent == AT_STEP && place->line == 17 && place->offset == 0x2000);
    assert_null(place->call);
    assert_string_equal(place->path, "/src/forces.c");
    assert_string_equal(place->build_id, "ab12");

    assert_int_equal(snapshot->experiments.count, 3);
    assert_string_equal(snapshot->experiments.items[0].measured[1], "MpiSite.calls");
    assert_int_equal(snapshot->experiments.items[0].places.count, 0);
    assert_numbers(snapshot->experiments.items[1].places, LIST(AT_WAIT));

    assert_string_equal(snapshot->subject->property, "LateSender");
    assert_numbers(snapshot->subject->experiments, LIST(1, 3));
    assert_int_equal(snapshot->subject->input_count, 2);
    assert_string_equal(snapshot->subject->inputs[1].value, "5.6 s");
    assert_string_equal(db_find_hypothesis(snapshot, LATE_RECEIVER)->status, "rejected");
    assert_true(isnan(db_find_hypothesis(snapshot, LATE_RECEIVER)->severity));

    assert_int_equal(snapshot->findings.count, 3);
    const struct db_finding *wait = snapshot->findings.items;
    assert_true(wait->id == 2 && wait->parent == 1 && wait->cause == AT_FORCES);
    assert_true(wait->severity == 0.36 && wait->seconds == 2 && wait->confidence == 0.95);
    assert_numbers(wait->ranks, LIST(1));
    assert_numbers(wait->cause_ranks, LIST(0));

    assert_int_equal(snapshot->evidence.count, 3);
    const struct db_evidence *latest = snapshot->evidence.items;
    assert_true(latest->experiment == 3 && latest->value == 2 && latest->coverage == 0.12);
    assert_true(snapshot->totals.count == 2 && snapshot->totals.items->seconds == 2.1);
    assert_true(snapshot->messages.count == 1 && snapshot->messages.items->bytes == 48000000000);
    db_snapshot_destroy(snapshot);
}

static void a_run_comes_back(void **state)
{
    (void)state;
    db_close(open_sample("a.db"));
    struct db *db = must_open("a.db", DB_READ);
    assert_sample(db);
    db_close(db);
}

static void the_first_format_opens_whole(void **state)
{
    (void)state;
    sqlite3 *sqlite = NULL;
    assert_int_equal(sqlite3_open("old.db", &sqlite), SQLITE_OK);
    assert_int_equal(sqlite3_exec(sqlite, format_1, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(sqlite);
    struct db *db = must_open("old.db", DB_WRITE);
    assert_sample(db);
    struct db_snapshot *snapshot = must_read(db, 1);
    assert_string_equal(snapshot->notes.items[0], "A note.");
    db_snapshot_destroy(snapshot);
    assert_int_equal(begin_run(db, sample_run()), 2);
    put_sample(db);
    must_commit(db);
    db_close(db);
}

static void a_put_replaces_its_record(void **state)
{
    (void)state;
    struct db *db = open_sample("a.db");
    struct db_run run = sample_run();
    run.command = WORDS("a'; DROP TABLE runs; --\xff");
    run.exit_status = -1;
    assert_int_equal(db_begin(db, 1, 0, NULL), 0);
    db_set_notes(db, WORDS("one", "two"), 2);
    put_sample(db);
    db_put_run(db, &run);
    db_put_place(db, &(struct db_place){.id = AT_WAIT, .offset = UINT64_MAX});
    db_put_experiment(db, &(struct db_experiment){.id = 1, .measured = WORDS("A.b")});
    db_put_hypothesis(db, &(struct db_hypothesis){LATE_SENDER, .property = "X", .status = "open"});
    db_put_traffic(db, &(struct db_traffic){2, 0, 1, 10, 20});
    db_set_notes(db, WORDS("three"), 1);
    must_commit(db);
    struct db_snapshot *snapshot = db_read_finding(db, 2, NULL);
    assert_string_equal(snapshot->run.command[0], run.command[0]);
    assert_null(snapshot->run.command[1]);
    assert_int_equal(snapshot->run.exit_status, -1);
    assert_true(snapshot->places.count == 5 && snapshot->places.items->offset == UINT64_MAX);
    assert_null(snapshot->experiments.items->measured[1]);
    assert_int_equal(snapshot->subject->input_count, 0);
    assert_true(snapshot->messages.count == 1 && snapshot->messages.items->count == 1510);
    assert_int_equal(snapshot->notes.count, 1);
    assert_string_equal(snapshot->notes.items[0], "three");
    db_snapshot_destroy(snapshot);
    db_close(db);
}

static struct db_snapshot *with_findings(struct db *db, const struct db_finding *findings,
                                         size_t count)
{
    assert_int_equal(db_begin(db, 1, 0, NULL), 0);
    db_put_hypothesis(
        db, &(struct db_hypothesis){5, LATE_SENDER, 1, AT_WAIT, "WrongOrder", .status = "holds"});
    db_set_findings(db, findings, count);
    must_commit(db);
    return must_read(db, 1);
}

static void findings_keep_their_ids_and_find_their_parents(void **state)
{
    (void)state;
    struct db *db = open_sample("a.db");
    struct db_finding findings[] = {sample_observation(MPI_TIME, 0.38, &(int){1}), sample_wait(),
                                    sample_wait()};
    findings[1].hypothesis = 5;
    struct db_snapshot *snapshot = with_findings(db, findings, 2);
    assert_int_equal(snapshot->findings.count, 2);
    assert_true(snapshot->findings.items[0].id == 4 && snapshot->findings.items[0].parent == 1);
    db_snapshot_destroy(snapshot);

    snapshot = with_findings(db, findings, 3);
    const struct db_finding *read = snapshot->findings.items;
    assert_true(read[0].id == 4 && read[0].parent == 2); /* as severe, but more refined */
    assert_true(read[1].id == 2 && read[2].id == 1 && read[2].parent == 0);
    db_snapshot_destroy(snapshot);
    db_close(db);
}

static void clearing_steps_spares_other_runs(void **state)
{
    (void)state;
    struct db *db = open_sample("a.db");
    begin_run(db, sample_run());
    put_sample(db);
    db_clear_steps(db);
    must_commit(db);
    struct db_snapshot *snapshot = must_read(db, 0);
    assert_int_equal(snapshot->run.id, 2);
    assert_int_equal(snapshot->steps.count + snapshot->hypotheses.count + snapshot->findings.count +
                         snapshot->messages.count,
                     0);
    assert_int_equal(snapshot->experiments.count, 3);
    db_snapshot_destroy(snapshot);
    assert_sample(db);
    db_close(db);
}

static void a_failed_put_undoes_the_transaction(void **state)
{
    (void)state;
    struct error error;
    struct db *db = open_sample("a.db");
    assert_int_equal(db_begin(db, 1, 0, NULL), 0);
    db_clear_steps(db);
    db_put_total(db, &(struct db_total){.property = NULL});
    db_set_notes(db, WORDS("later"), 1);
    assert_int_equal(db_commit(db, &error), -1);
    assert_contains(error.text, "totals.property");
    assert_sample(db);
    db_close(db);
}

static void runs_are_found_by_id_and_job(void **state)
{
    (void)state;
    struct error error;
    struct db *db = must_open("a.db", DB_WRITE);
    assert_null(db_read_run(db, 0, NULL, &error));
    assert_contains(error.text, "has no runs");
    static const char *const jobs[] = {"77", "77", "78"};
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        struct db_run run = sample_run();
        run.job = jobs[i];
        assert_int_equal(db_add_run(db, &run, NULL), 0);
    }
    struct db_snapshot *snapshot = db_read_run(db, 0, "77", NULL);
    assert_int_equal(snapshot->run.id, 2);
    db_snapshot_destroy(snapshot);
    struct db_listing *listing = db_list_runs(db, "77", NULL);
    assert_int_equal(listing->runs.count, 2);
    db_listing_destroy(listing);
    assert_null(db_read_run(db, 0, "7", &error));
    assert_contains(error.text, "no run of job 7");
    assert_null(db_read_run(db, 9, NULL, &error));
    assert_contains(error.text, "no run 9");
    assert_null(db_read_finding(db, 9, &error));
    assert_contains(error.text, "no finding 9");
    db_close(db);
}

static pid_t ended_child(bool reaped)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    siginfo_t info;
    assert_int_equal(waitid(P_PID, (id_t)child, &info, WEXITED | (reaped ? 0 : WNOWAIT)), 0);
    return child;
}

static void a_search_without_its_process_reads_as_killed(void **state)
{
    (void)state;
    char host[HOST_NAME_MAX + 1] = "";
    assert_int_equal(gethostname(host, sizeof host), 0);
    double now = clock_seconds(CLOCK_REALTIME);
    pid_t gone = ended_child(true), zombie = ended_child(false);
    const struct {
        const char *host;
        double started;
        pid_t pid;
        enum db_state expected;
    } cases[] = {
        {host, now, getpid(), DB_RUNNING},
        {host, now, gone, DB_KILLED},
        {host, now, zombie, DB_KILLED},
        {host, now - 86400, getpid(), DB_KILLED},
        {"elsewhere.invalid", now, gone, DB_RUNNING},
    };
    struct db *db = must_open("a.db", DB_WRITE);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct db_run run = {
            .host = cases[i].host, .pid = cases[i].pid, .started = cases[i].started};
        assert_int_equal(db_add_run(db, &run, NULL), 0);
        struct db_snapshot *snapshot = must_read(db, run.id);
        assert_int_equal(snapshot->run.state, cases[i].expected);
        db_snapshot_destroy(snapshot);
    }
    waitpid(zombie, NULL, 0);
    db_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_run_comes_back),
        SCRATCH_TEST(the_first_format_opens_whole),
        SCRATCH_TEST(a_put_replaces_its_record),
        SCRATCH_TEST(findings_keep_their_ids_and_find_their_parents),
        SCRATCH_TEST(clearing_steps_spares_other_runs),
        SCRATCH_TEST(a_failed_put_undoes_the_transaction),
        SCRATCH_TEST(runs_are_found_by_id_and_job),
        SCRATCH_TEST(a_search_without_its_process_reads_as_killed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
