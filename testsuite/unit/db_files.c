/* Files that cannot be used, and files that several processes use. */
#include "testsuite/unit/db_sample.h"

#include "base/hash.h"

#include <signal.h>
#include <sqlite3.h>
#include <sys/wait.h>

enum { NOBODY = 65534 };

static void run_sql(const char *path, const char *script)
{
    sqlite3 *sqlite = NULL;
    assert_int_equal(sqlite3_open(path, &sqlite), SQLITE_OK);
    assert_int_equal(sqlite3_exec(sqlite, script, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(sqlite);
}

/* A hash of the contents; 0 if there are none. */
static uint64_t contents(const char *path)
{
    uint64_t key = 0;
    FILE *file = fopen(path, "re");
    for (int c; file && (c = fgetc(file)) != EOF;)
        key = hash_add(key, (uint64_t)c);
    if (file)
        fclose(file);
    return key;
}

static void assert_refused(const char *path, enum db_mode mode, const char *reason)
{
    struct error error;
    uint64_t before = contents(path);
    assert_null(db_open(path, mode, &error));
    assert_contains(error.text, path);
    assert_contains(error.text, reason);
    assert_lacks(error.text, "\n");
    if (mode == DB_WRITE) {
        assert_int_equal(db_check(path, &error), -1);
        assert_contains(error.text, reason);
    }
    assert_true(contents(path) == before);
}

static void unusable_files_are_refused_untouched(void **state)
{
    (void)state;
    static const struct {
        const char *path, *reason;
    } cases[] = {
        {"folder", "it is a folder"},     {"byte", "not a database"},
        {"text", "not a database"},       {"/dev/null", "not a database"},
        {"text/a.db", "Not a directory"}, {"foreign.db", "another program"},
        {"marked.db", "another program"}, {"newer.db", "newer version"},
        {"truncated.db", "damaged"},
    };
    assert_int_equal(mkdir("folder", 0755), 0);
    write_file("byte", "\n");
    char *text = xprintf("%5000s\n", "text");
    write_file("text", text);
    free(text);
    run_sql("foreign.db", "CREATE TABLE runs (miles)");
    run_sql("marked.db", "PRAGMA application_id = 7");
    db_close(open_sample("newer.db"));
    run_sql("newer.db", "PRAGMA user_version = 1000");
    db_close(open_sample("truncated.db"));
    assert_int_equal(truncate("truncated.db", 6000), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(cases[i].path, DB_READ, cases[i].reason);
        assert_refused(cases[i].path, DB_WRITE, cases[i].reason);
    }
    assert_refused("missing/a.db", DB_WRITE, "folder does not exist");
}

static void reading_and_checking_create_nothing(void **state)
{
    (void)state;
    assert_int_equal(mkdir("folder", 0755), 0);
    assert_refused("folder/a.db", DB_READ, "no such file");
    assert_int_equal(db_check("folder/a.db", NULL), 0);
    assert_int_equal(rmdir("folder"), 0);
    write_file("empty.db", "");
    assert_refused("empty.db", DB_READ, "empty");
    assert_int_equal(db_check("empty.db", NULL), 0);
    assert_true(contents("empty.db") == 0);
}

static void special_names_are_plain_files(void **state)
{
    (void)state;
    static const char *const names[] = {":memory:", "file:a?mode=memory"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        db_close(open_sample(names[i]));
        assert_true(contents(names[i]) != 0);
    }
}

static void assert_whole(const char *path)
{
    struct db *db = must_open(path, DB_READ);
    struct db_snapshot *snapshot = must_read(db, 1);
    assert_int_equal(snapshot->findings.count, 3);
    db_snapshot_destroy(snapshot);
    db_close(db);
}

static void read_only_files_can_be_read_but_not_written(void **state)
{
    (void)state;
    assert_int_equal(mkdir("folder", 0755), 0);
    db_close(open_sample("folder/a.db"));
    db_close(open_sample("b.db"));
    assert_int_equal(chmod("folder/a.db", 0666) | chmod("folder", 0555) | chmod("b.db", 0444), 0);
    uid_t user = geteuid();
    if (user == 0 && seteuid(NOBODY) < 0) {
        print_message("skipped: root may write anywhere, and cannot become another user here\n");
        skip();
    }
    assert_whole("folder/a.db");
    assert_whole("b.db");
    assert_refused("b.db", DB_WRITE, "the file is read-only");
    assert_refused("folder/a.db", DB_WRITE, "its folder is read-only");
    assert_int_equal(seteuid(user) | chmod("folder", 0755), 0);
}

static void a_writer_that_is_killed_loses_only_its_transaction(void **state)
{
    (void)state;
    db_close(open_sample("a.db"));
    uint64_t before = contents("a.db");
    pid_t child = fork();
    if (child == 0) {
        struct db *db = db_open("a.db", DB_WRITE, NULL);
        db_begin(db, 1, 10, NULL);
        db_clear_steps(db);
        for (int rank = 0; rank < 100000; rank++) /* more than the cache holds */
            db_put_evidence(db,
                            &(struct db_evidence){1, 9, 1, rank, "MpiSite.time", 1, 1, "scaled"});
        raise(SIGKILL);
    }
    waitpid(child, NULL, 0);
    assert_true(contents("a.db") != before);
    assert_whole("a.db");
}

static void a_locked_database_is_waited_for_no_longer_than_asked(void **state)
{
    (void)state;
    struct error error;
    struct db *first = open_sample("a.db"), *second = must_open("a.db", DB_WRITE);
    assert_int_equal(db_begin(first, 1, 0, NULL), 0);
    assert_int_equal(db_begin(second, 1, 0, &error), -1);
    assert_contains(error.text, "locked");
    must_commit(first);
    db_clear_steps(second); /* outside a transaction */
    assert_int_equal(db_begin(second, 1, 0, NULL), 0);
    must_commit(second);
    db_close(first);
    db_close(second);
    assert_whole("a.db");
}

static void a_run_is_not_added_while_another_has_the_turn(void **state)
{
    (void)state;
    assert_int_equal(mkdir("a.db-turns", 0700), 0);
    struct db *db = db_open_at_once("a.db", NULL);
    struct db_run run = sample_run();
    assert_int_equal(symlink("0.1.0", "a.db-turns/turn"), 0);
    assert_int_equal(db_add_run(db, &run, NULL), -1);
    assert_true(db_is_held(db));
    assert_int_equal(unlink("a.db-turns/turn"), 0);
    assert_int_equal(db_add_run(db, &run, NULL), 0);
    db_close(db);
}

/* Commits again and again, with as many steps as the run says that it has. */
static int search(void)
{
    struct db_run run = sample_run();
    struct db *db = db_open("a.db", DB_WRITE, NULL);
    run.steps = 0;
    if (!db || db_add_run(db, &run, NULL) < 0)
        return 1;
    for (run.steps = 1; run.steps <= 10; run.steps++) {
        if (db_begin(db, run.id, 60, NULL) < 0)
            return 1;
        db_put_run(db, &run);
        db_put_step(db, &(struct db_step){.id = run.steps});
        if (db_commit(db, NULL) < 0)
            return 1;
    }
    return 0;
}

static void searches_create_one_database_while_it_is_read(void **state)
{
    (void)state;
    enum { SEARCHES = 6 };
    for (int i = 0; i < SEARCHES; i++)
        if (fork() == 0)
            _exit(search());
    struct db *db = must_open("a.db", DB_WRITE);
    for (int ended = 0, status = 0; ended < SEARCHES; usleep(1000)) {
        struct db_snapshot *snapshot = db_read_run(db, 0, NULL, NULL);
        assert_true(!snapshot || snapshot->steps.count == (size_t)snapshot->run.steps);
        db_snapshot_destroy(snapshot);
        ended += waitpid(-1, &status, WNOHANG) > 0;
        assert_int_equal(status, 0);
    }
    struct db_listing *listing = db_list_runs(db, NULL, NULL);
    assert_int_equal(listing->runs.count, SEARCHES);
    db_listing_destroy(listing);
    db_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(unusable_files_are_refused_untouched),
        SCRATCH_TEST(reading_and_checking_create_nothing),
        SCRATCH_TEST(special_names_are_plain_files),
        SCRATCH_TEST(a_writer_that_is_killed_loses_only_its_transaction),
        SCRATCH_TEST(a_locked_database_is_waited_for_no_longer_than_asked),
        SCRATCH_TEST(a_run_is_not_added_while_another_has_the_turn),
        SCRATCH_TEST(searches_create_one_database_while_it_is_read),
        SCRATCH_TEST(read_only_files_can_be_read_but_not_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
