/* One search: starts the command, runs the loop of experiments while it lives, and stores them. */
#pragma once

#include "asl/program.h"
#include "db/db.h"

/* What a search tries, and in which order. */
struct strategy {
    const char *name, *summary;
    /* Whether the search covers this property; it must cover the one that it refines, too. */
    bool (*covers)(const struct asl_property *property);
};

struct search_options {
    char *const *command; /* ends with NULL */
    const struct asl_program *program;
    const struct strategy *strategy;
    double threshold; /* NaN for the library's */
    double overhead;  /* as a share of core time; 0 leaves the census alone */
    const char *const *events, *const *focus; /* as the user has named them */
    size_t event_count, focus_count;
    double start_after, stop_after; /* seconds since the start; the second is 0 for never */
};

struct search_result {
    int64_t run;     /* in the database; 0 if the command was not started */
    int exit_status; /* the command's, 128 + its signal, or 125, 126 or 127 if it was not started */
    int signal;      /* that ended the command, or 0 */
};

/* Returns -1 if the command could not be started, or if it ran but its result could not be stored.
 * `result` is filled either way. */
int search_run(const struct search_options *options, struct db *db, struct search_result *result,
               struct error *error);

/* Checks that every attribute of the data model is one that the agents or the engine yield. */
int search_check_model(const struct asl_program *program, struct error *error);
