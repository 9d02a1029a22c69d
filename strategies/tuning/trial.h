/* One trial: the build, the preparation, the timed command and the check of its result. */
#pragma once

#include "base/transcript.h"
#include "strategies/tuning/builds.h"
#include "strategies/tuning/schedule.h"

#define OBJECTIVE_TIME "time"
#define OBJECTIVE_CORE_SECONDS "core-seconds"

struct trials {
    const char *const *command;
    const struct space *space;
    const char *const *searcher;             /* the words that make a search of a command */
    const struct transcript_pattern *figure; /* the objective, unless NULL */
    double timeout;                          /* 0 for one that follows from the baseline */
    struct db *db;
    struct db_tuning *tuning;
    struct workshop *workshop;
    struct builds builds;
    double origin;     /* the monotonic clock's reading when the tuning had used no time */
    int starts;        /* by this process */
    struct table left; /* by survey_key, the stamp with which a run left a file that it changed */
    bool cannot_go_on; /* runs depend on each other, or would change the user's files */
};

/* Adds the trial to the tuning and to the database, both when it starts and when it ends. Fails if
 * that cannot be written, or with `cannot_go_on`. */
int trials_run(struct trials *trials, const struct turn *turn, struct error *error);

/* Leaves the build of that setting in place. Returns NULL, or why it could not. */
const char *trials_build(struct trials *trials, const struct setting *setting, struct arena *arena);

void trials_free(struct trials *trials);
