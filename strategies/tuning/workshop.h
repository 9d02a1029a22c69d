/* Where the commands of a tuning run: their files, their input and the time that they may take. */
#pragma once

#include "base/error.h"
#include "base/keeper.h"
#include "strategies/tuning/placeholders.h"
#include "strategies/tuning/watcher.h"

struct workshop {
    char *scratch;
    const char *input;           /* a copy of our standard input, or NULL */
    const char *output, *errors; /* of the latest trial */
    const char *log;             /* of the latest other command */
    const char *fresh;           /* the folder for --fresh, or NULL */
    const char *database;        /* its name, without the folder */
    const char *sbatch;          /* its options, if the trials are batch jobs; else NULL */
    word_list ignored;           /* patterns of files that are not watched; ends with NULL */
    double deadline, grace;      /* on the monotonic clock; may be infinite */
    struct watcher *watcher;     /* that is attended while a command runs, or NULL */
    struct arena arena;
};

/* `harmless` holds further patterns for `ignored`. It must be closed either way. */
int workshop_open(struct workshop *workshop, const char *database, const char *sbatch,
                  const char *const *harmless, size_t count, struct error *error);
void workshop_close(struct workshop *workshop);

/* Runs a command no longer than its limit and the deadline. Without files, it writes to the log. */
struct kept_end workshop_run(struct workshop *workshop, struct kept_command command);

/* Likewise for the measured command, which may be a batch job. */
struct kept_end workshop_measure(struct workshop *workshop, struct kept_command command);

/* Likewise for a script. Returns NULL if it succeeds, and else what went wrong with `what`. */
const char *workshop_script(struct workshop *workshop, const char *what, const char *script,
                            struct kept_command command, struct arena *arena);

/* Says how a command failed, with the telling line of its files. */
const char *workshop_failure(const struct kept_end *end, const char *errors, const char *output,
                             struct arena *arena);

/* Whether a signal or the deadline forbids any further command. */
bool workshop_is_over(const struct workshop *workshop);

/* Makes `fresh` a copy of the current folder. Returns NULL, or what went wrong. */
const char *workshop_refresh(struct workshop *workshop, struct arena *arena);
