#include "db/jobs.h"

#include "base/hash.h"
#include "db/statement.h"

static void put_job(struct db *db, const struct db_job *job)
{
    struct db_value user = INTEGER(job->spooled.user), key = INTEGER(job->spooled.key);
    if (!job->run) {
        db_execute(db, "drop_job_problems", VALUES(user, key));
        db_execute(db, "drop_job", VALUES(user, key));
    }
    db_execute(db, "put_job",
               VALUES(user, key, INTEGER(job->spooled.digest), INTEGER(job->spooled.settled),
                      INTEGER(job->run), TEXT(job->user), TEXT(job->account), TEXT(job->partition),
                      TEXT(job->cluster), TEXT(job->job), TEXT(job->name), TEXT(job->program),
                      REAL(job->started), REAL(job->ended), TEXT(job->state), INTEGER(job->nodes),
                      INTEGER(job->cpus), REAL(job->wasted_seconds), REAL(job->searchable_seconds),
                      REAL(job->efficiency), REAL(job->ipc), REAL(job->flops),
                      REAL(job->cache_miss_rate), TEXT(job->note), TEXT(job->verdict),
                      REAL(job->unexplained), TEXT(job->unexplained_place)));
    int64_t id = db->failed ? 0 : sqlite3_last_insert_rowid(db->sqlite);
    for (size_t i = 0; i < job->problem_count; i++) {
        const struct db_job_problem *problem = &job->problems[i];
        db_execute(db, "put_job_problem",
                   VALUES(INTEGER(id), INTEGER(i), TEXT(problem->property), TEXT(problem->place),
                          REAL(problem->seconds), TEXT(problem->advice)));
    }
}

int db_put_jobs(struct db *db, const struct db_job *jobs, size_t count, struct error *error)
{
    db_start(db, DB_WRITE, 2 * DB_PATIENCE);
    for (size_t i = 0; i < count; i++)
        put_job(db, &jobs[i]);
    return db_finish(db, true, error);
}

uint64_t db_spooled_key(uint32_t user, uint64_t key)
{
    return hash_add(hash_add(0, user), key);
}

int db_read_spooled(struct db *db, struct table *spooled, struct error *error)
{
    db_start(db, DB_READ, DB_PATIENCE);
    for (sqlite3_stmt *row = db_query(db, "spooled_jobs", NULL); db_next(db, row);) {
        struct db_spooled job = {
            (uint32_t)sqlite3_column_int64(row, 0), (uint64_t)sqlite3_column_int64(row, 1),
            (uint64_t)sqlite3_column_int64(row, 2), sqlite3_column_int(row, 3), db_real(row, 4)};
        *(struct db_spooled *)table_ensure(spooled, db_spooled_key(job.user, job.key), sizeof job) =
            job;
    }
    return db_finish(db, false, error);
}

static struct db_job job_in(sqlite3_stmt *row, struct arena *arena)
{
    return (struct db_job){.spooled = {.user = (uint32_t)sqlite3_column_int64(row, 1),
                                       .key = (uint64_t)sqlite3_column_int64(row, 2)},
                           .run = sqlite3_column_int64(row, 5),
                           .user = db_text(row, 6, arena),
                           .account = db_text(row, 7, arena),
                           .partition = db_text(row, 8, arena),
                           .cluster = db_text(row, 9, arena),
                           .job = db_text(row, 10, arena),
                           .name = db_text(row, 11, arena),
                           .program = db_text(row, 12, arena),
                           .started = db_real(row, 13),
                           .ended = db_real(row, 14),
                           .state = db_text(row, 15, arena),
                           .nodes = sqlite3_column_int(row, 16),
                           .cpus = sqlite3_column_int(row, 17),
                           .wasted_seconds = db_real(row, 18),
                           .searchable_seconds = db_real(row, 19),
                           .efficiency = db_real(row, 20),
                           .ipc = db_real(row, 21),
                           .flops = db_real(row, 22),
                           .cache_miss_rate = db_real(row, 23),
                           .note = db_text(row, 24, arena),
                           .verdict = db_text(row, 25, arena),
                           .unexplained = db_real(row, 26),
                           .unexplained_place = db_text(row, 27, arena)};
}

#define FILTER_VALUES(filter, arena)                                                               \
    REAL((filter).since), REAL((filter).until), db_list((filter).users, arena),                    \
        db_list((filter).accounts, arena), db_list((filter).partitions, arena),                    \
        db_list((filter).jobs, arena)

int db_read_jobs(struct db *db, struct db_job_filter filter, struct db_jobs *jobs,
                 struct error *error)
{
    *jobs = (struct db_jobs){.filter = filter};
    struct arena *arena = &jobs->arena;
    VEC(struct db_job_problem) problems = {0};
    db_start(db, DB_READ, DB_PATIENCE);
    DB_EACH(row, db, "jobs", FILTER_VALUES(filter, arena))
    {
        struct db_job job = job_in(row, arena);
        problems.count = 0;
        DB_EACH(problem, db, "job_problems", INTEGER(sqlite3_column_int64(row, 0)))
        {
            VEC_PUSH(problems,
                     (struct db_job_problem){db_text(problem, 0, arena), db_text(problem, 1, arena),
                                             db_text(problem, 3, arena), db_real(problem, 2)});
        }
        job.problems = arena_copy(arena, problems.items, problems.count * sizeof *problems.items);
        job.problem_count = problems.count;
        VEC_PUSH(jobs->list, job);
    }
    VEC_FREE(problems);
    return db_finish(db, false, error);
}

void db_jobs_free(struct db_jobs *jobs)
{
    VEC_FREE(jobs->list);
    arena_free(&jobs->arena);
}

int64_t db_prune(struct db *db, struct db_job_filter filter, double before, struct error *error)
{
    static const char *const statements[] = {"prune_archive", "prune_objects", "clear_evidence",
                                             "clear_traffic", "clear_sizes",   "clear_readings",
                                             "clear_spans",   "clear_arrows",  "clear_windows"};
    VEC(int64_t) runs = {0};
    struct arena arena = {0};
    db_start(db, DB_WRITE, DB_PATIENCE);
    DB_EACH(row, db, "old_runs", FILTER_VALUES(filter, &arena), REAL(before))
    {
        VEC_PUSH(runs, sqlite3_column_int64(row, 0));
    }
    VEC_EACH (run, runs)
        for (size_t i = 0; i < COUNT_OF(statements); i++)
            db_execute(db, statements[i], VALUES(INTEGER(*run)));
    int64_t count = (int64_t)runs.count;
    VEC_FREE(runs);
    arena_free(&arena);
    if (count) {
        db_execute(db, "commit", NULL);
        db_execute(db, "vacuum", NULL);
    }
    return db_finish(db, false, error) < 0 ? -1 : count;
}
