/* A made-up run in a scratch folder, for the tests of the database and the reports. */
#pragma once

#include "base/alloc.h"
#include "db/read.h"
#include "db/write.h"

#include <ftw.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#define LIST(...)                                                                                  \
    ((struct db_numbers){(const int[]){__VA_ARGS__}, COUNT_OF(((const int[]){__VA_ARGS__}))})
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

enum { AT_WAIT = 1, AT_MAIN, AT_STEP, AT_FORCES, AT_REDUCE };
enum { MPI_TIME = 1, LATE_SENDER, LATE_RECEIVER, HOT_SPOT };

static inline int enter_scratch(void **state)
{
    const char *parent = getenv("TMPDIR");
    char *folder = xprintf("%s/sounder-test-XXXXXX", parent ? parent : "/tmp");
    *state = folder;
    return mkdtemp(folder) && chmod(folder, 0755) == 0 ? chdir(folder) : -1;
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
                               struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static inline int leave_scratch(void **state)
{
    int result = chdir("/") == 0 ? nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS) : -1;
    free(*state);
    return result;
}

static inline void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("no \"%s\" in:\n%s", part, text);
}

static inline void assert_lacks(const char *text, const char *part)
{
    if (strstr(text, part))
        fail_msg("\"%s\" in:\n%s", part, text);
}

static inline struct db *must_open(const char *path, enum db_mode mode)
{
    struct error error;
    struct db *db = db_open(path, mode, &error);
    if (!db)
        fail_msg("%s", error.text);
    return db;
}

static inline void must_commit(struct db *db)
{
    struct error error;
    if (db_commit(db, &error) < 0)
        fail_msg("%s", error.text);
}

static inline struct db_snapshot *must_read(struct db *db, int64_t run)
{
    struct error error;
    struct db_snapshot *snapshot = db_read_run(db, run, NULL, &error);
    if (!snapshot)
        fail_msg("%s", error.text);
    return snapshot;
}

static inline struct db_run sample_run(void)
{
    static const char *const command[] = {"mpirun", "-np", "2", "./solver", NULL};
    return (struct db_run){.command = command,
                           .folder = "/home/a",
                           .host = "elsewhere.invalid",
                           .strategy = "auto",
                           .pid = 4711,
                           .started = 1700000000,
                           .threshold = 0.05,
                           .state = DB_COMPLETE,
                           .launches = 1,
                           .steps = 1,
                           .ranks = 2,
                           .threads = 1,
                           .nodes = 1,
                           .wall_seconds = 2.9,
                           .core_seconds = 5.6,
                           .calls = 5000000000,
                           .calls_examined = 300,
                           .calls_unmatched = 2,
                           .overhead_seconds = 0.01};
}

/* Adds the run and begins a transaction on it. */
static inline int64_t begin_run(struct db *db, struct db_run run)
{
    assert_int_equal(db_add_run(db, &run, NULL), 0);
    assert_int_equal(db_begin(db, run.id, 10, NULL), 0);
    return run.id;
}

static inline struct db_finding sample_wait(void)
{
    static const int late[] = {0}, waiting[] = {1};
    return (struct db_finding){.hypothesis = LATE_SENDER,
                               .severity = 0.36,
                               .seconds = 2,
                               .confidence = 0.95,
                               .ranks = {waiting, 1},
                               .advice = "spread the work evenly",
                               .cause = AT_FORCES,
                               .cause_ranks = {late, 1},
                               .cause_seconds = 2};
}

static inline struct db_finding sample_observation(int hypothesis, double severity, const int *rank)
{
    return (struct db_finding){.hypothesis = hypothesis,
                               .observation = true,
                               .severity = severity,
                               .seconds = 5.6 * severity,
                               .confidence = 1,
                               .ranks = {rank, 1},
                               .cause_seconds = NAN};
}

static inline void put_sample_places(struct db *db)
{
    const char *object = "/home/a/solver";
    const struct db_place places[] = {
        {AT_WAIT, 0, "MpiSite", "MPI_Wait", "halo", "/src/halo.c", 42, object, "ab12", 0x1234,
         NULL},
        {AT_MAIN, 0, "Frame", NULL, "main", "/src/main.c", 30, object, "ab12", 0x1000, NULL},
        {AT_STEP, AT_MAIN, "Frame", NULL, "step", "/src/main.c", 12, object, "ab12", 0x1100, NULL},
        {AT_FORCES, AT_STEP, "Function", NULL, "forces", "/src/forces.c", 17, object, "ab12",
         0x2000, NULL},
        {AT_REDUCE, 0, "MpiSite", "MPI_Allreduce", "norm", "/src/norm.c", 8, object, "ab12", 0x3000,
         NULL},
    };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        db_put_place(db, &places[i]);
}

static inline void put_sample_search(struct db *db)
{
    const struct db_input inputs[] = {{"MpiSite.late_sender", "2.0 s (scaled from 12%)"},
                                      {"Run.core_time", "5.6 s"}};
    const struct db_experiment experiments[] = {
        {1,
         1,
         "census",
         "It is always on.",
         WORDS("MpiSite.time", "MpiSite.calls"),
         {0},
         0,
         2.9,
         0},
        {2, 1, "patterns", "MpiTime holds at 38%.", WORDS("MpiSite.late_sender"), LIST(AT_WAIT),
         0.5, 0.1, 200},
        {3, 1, "causes", "LateSender has no cause.", WORDS("Cause.name"), LIST(AT_WAIT), 1, 0.2,
         100},
    };
    const struct db_hypothesis hypotheses[] = {
        {MPI_TIME, 0, 1, AT_WAIT, "MpiTime", "holds", "s.time > 0 s", 0.38, LIST(1), NULL, 0},
        {LATE_SENDER, MPI_TIME, 1, AT_WAIT, "LateSender", "holds", "s.late_sender > 0 s", 0.36,
         LIST(1, 3), inputs, 2},
        {LATE_RECEIVER, MPI_TIME, 1, AT_WAIT, "LateReceiver", "rejected", "no send waited", NAN,
         LIST(2), inputs, 1},
        {HOT_SPOT, 0, 1, AT_FORCES, "HotSpot", "holds", NULL, 0.52, LIST(1), NULL, 0},
    };
    const struct db_evidence evidence[] = {
        {1, 2, AT_WAIT, 1, "MpiSite.late_sender", 0.75, 0.05, "scaled"},
        {1, 3, AT_WAIT, 1, "MpiSite.late_sender", 2, 0.12, "scaled"},
        {1, 1, AT_WAIT, 0, "MpiSite.time", 0.03, 1, "measured"},
        {1, 1, AT_WAIT, 1, "MpiSite.time", 2.1, 1, "measured"},
        {1, 1, 0, 1, "Process.lifetime", 2.8, 1, "measured"},
    };
    for (size_t i = 0; i < COUNT_OF(experiments); i++)
        db_put_experiment(db, &experiments[i]);
    for (size_t i = 0; i < COUNT_OF(hypotheses); i++)
        db_put_hypothesis(db, &hypotheses[i]);
    for (size_t i = 0; i < COUNT_OF(evidence); i++)
        db_put_evidence(db, &evidence[i]);
}

/* Rank 1 waits in halo for forces on rank 0. In a new database the wait is finding 2. */
static inline void put_sample(struct db *db)
{
    const struct db_finding findings[] = {sample_observation(MPI_TIME, 0.38, &(int){1}),
                                          sample_wait(),
                                          sample_observation(HOT_SPOT, 0.52, &(int){0})};
    db_put_step(db, &(struct db_step){1, "/home/a/solver", 2, 1, 1, 5.6});
    put_sample_places(db);
    put_sample_search(db);
    db_set_findings(db, findings, COUNT_OF(findings));
    db_put_total(db, &(struct db_total){"LateSender", "A message is late.", false, 2.1, NULL});
    db_put_total(db, &(struct db_total){"LateReceiver", NULL, false, 0, NULL});
    db_put_traffic(db, &(struct db_traffic){1, 0, 1, 1500, 48000000000});
}

/* A new database that holds the sample as run 1. */
static inline struct db *open_sample(const char *path)
{
    struct db *db = must_open(path, DB_WRITE);
    begin_run(db, sample_run());
    put_sample(db);
    must_commit(db);
    return db;
}
