/* A centre's jobs, summed by user and by program, and ranked by what they waste. */
#pragma once

#include "db/jobs.h"

/* One problem in many jobs. */
struct habit {
    const struct db_job_problem *worst;
    const struct db_job *job; /* which has that */
    double seconds;
    size_t jobs;
};

/* A user, a program or the whole centre. */
struct standing {
    const char *name;
    size_t jobs, unjudged, timed_out;
    double core_seconds, wasted_seconds, searchable_seconds;
    double efficiency, ipc, flops; /* means by core time; NaN if no job has one */
    double weights[3];
    const struct db_job *searchable; /* the job with the most of that */
    struct table habits;             /* the most costly first */
    struct table partners; /* a user's programs or a program's users, as standings with only a name,
                              jobs and core time; the largest first */
};

struct ranking {
    const struct db_jobs *source;
    struct standing all;
    VEC(const struct db_job *) jobs;
    struct table users, programs;            /* standings, in the order of their entries */
    VEC(const struct standing *) searchable; /* programs, by that time */
};

/* The jobs must outlive it. */
struct ranking ranking_of(const struct db_jobs *jobs);
void ranking_free(struct ranking *ranking);
