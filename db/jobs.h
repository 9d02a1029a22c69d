/* What the database keeps of watched jobs. Unknown is as in record.h. */
#pragma once

#include "base/arena.h"
#include "base/table.h"
#include "db/db.h"
#include "db/record.h"

struct db_job_problem {
    const char *property, *place, *advice;
    double seconds;
};

/* Which spool files a job was read from. */
struct db_spooled {
    uint32_t user;
    uint64_t key, digest;
    bool settled;
    double ended;
};

struct db_job {
    struct db_spooled spooled; /* unless it has a run */
    int64_t run;
    const char *user, *account, *partition, *cluster, *job, *name, *program;
    double started, ended;
    const char *state;
    int nodes, cpus;
    double wasted_seconds, searchable_seconds, efficiency, ipc, flops, cache_miss_rate;
    const char *note;
    const char *verdict, *unexplained_place;
    double unexplained;
    const struct db_job_problem *problems; /* the most costly first */
    size_t problem_count;
};

static inline double db_job_core_seconds(const struct db_job *job)
{
    return job->cpus * (job->ended - job->started);
}

/* Stores them all or none. One that was read from the same spool files before is replaced. */
int db_put_jobs(struct db *db, const struct db_job *jobs, size_t count, struct error *error);

uint64_t db_spooled_key(uint32_t user, uint64_t key);

/* Fills the table with a struct db_spooled for each such job, by db_spooled_key. */
int db_read_spooled(struct db *db, struct table *spooled, struct error *error);

/* The jobs that ended from `since` and before `until`. NaN and NULL leave none out; a text is a
 * list with commas. */
struct db_job_filter {
    double since, until;
    const char *users, *accounts, *partitions, *jobs;
};

struct db_jobs {
    struct db_job_filter filter;
    VEC(struct db_job) list;
    struct arena arena;
};

/* It must be freed either way. */
int db_read_jobs(struct db *db, struct db_job_filter filter, struct db_jobs *jobs,
                 struct error *error);
void db_jobs_free(struct db_jobs *jobs);

/* Drops the evidence of the runs that the filter selects and that ended before that moment, and
 * keeps their findings. Returns how many they were, or -1. */
int64_t db_prune(struct db *db, struct db_job_filter filter, double before, struct error *error);
