/* A tuning from its start, or from where it was interrupted, to its verdict. */
#pragma once

#include "strategies/tuning/trial.h"

struct tuning_request {
    const char *const *command;
    struct space *space;         /* without parameters, the findings of a search give them */
    const char *const *searcher; /* the words that start a search, up to its further options */
    const char *database;
    const char *sbatch;    /* its options, if the trials are batch jobs; else NULL */
    const char *objective; /* OBJECTIVE_TIME, OBJECTIVE_CORE_SECONDS, or the text of `figure` */
    const struct transcript_pattern *figure;
    bool maximize, in_place, restart;
    const struct method *method;
    uint64_t seed;
    size_t runs;            /* 0 for the default */
    double budget, timeout; /* 0 for none */
    const char *const *harmless;
    size_t harmless_count;
};

struct tuner {
    const struct tuning_request *request;
    struct db *db;
    struct db_tuning tuning;
    struct schedule schedule;
    struct workshop workshop;
    struct trials trials;
    const char *found;  /* the file in which the search says what it found */
    double unexplained; /* the share of core time that it leaves so, if that is large; else 0 */
    bool failed;        /* the command fails as it is */
};

/* Finds the unfinished tuning that the request continues, if any, and changes nothing. `db` may be
 * NULL. The tuner must be closed either way, and must not move. */
int tuner_open(struct tuner *tuner, const struct tuning_request *request, struct db *db,
               struct error *error);
void tuner_close(struct tuner *tuner);

/* The most runs that are still to come. */
size_t tuner_runs_left(const struct tuner *tuner);

/* Records that the tuning runs. From then on, a signal only interrupts it. */
int tuner_start(struct tuner *tuner, struct error *error);

/* Returns 1 after a trial, and 0 if there is none to run. */
int tuner_step(struct tuner *tuner, struct error *error);

/* Records the verdict. `obstacle` is why a step has failed, or NULL. */
int tuner_finish(struct tuner *tuner, const char *obstacle, struct error *error);
