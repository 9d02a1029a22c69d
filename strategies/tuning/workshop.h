/* Where the commands of a tuning run: their files, their input and the time that they may take. */
#pragma once

#include "base/error.h"
#include "base/keeper.h"
#include "strategies/tuning/remote.h"
#include "strategies/tuning/watcher.h"

struct workshop_request {
    const char *database;
    const char *sbatch;          /* its options, if the trials are batch jobs; else NULL */
    const char *const *harmless; /* further patterns for `ignored` */
    size_t harmless_count;
    const char *const *named; /* the words of the command and the scripts; ends with NULL */
    bool in_place;
};

struct workshop {
    struct janitor janitor;
    const char *scratch;
    const char *input;           /* a copy of our standard input, or NULL */
    const char *output, *errors; /* of the latest trial */
    const char *log;             /* of the latest other command */
    const char *database;        /* the path at which a search finds it */
    const char *sbatch;
    word_list ignored;      /* patterns of files that do not matter; ends with NULL */
    double deadline, grace; /* on the monotonic clock; may be infinite */
    bool in_place;          /* else all commands run in the view */
    bool searching;         /* the next measured command needs the database */
    struct view view;
    struct remote remote;
    struct passage to_database;
    struct timespec measured; /* when the latest measured command started */
    struct watcher *watcher;  /* in place: that is attended while a command runs, or NULL */
    struct arena arena;
};

/* Fails if the user's files cannot be kept as they are. It must be closed either way. */
int workshop_open(struct workshop *workshop, const struct workshop_request *request,
                  struct error *error);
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

/* Fails once a command has tried something from which the user's files cannot be kept. */
int workshop_check(const struct workshop *workshop, struct error *error);

/* The regular files that were written since the latest measured command started, without those that
 * are ignored. Their contents stay until the next trial. In place, these are only the ones below
 * the current folder, and the user's own edits are among them. The caller frees the list. */
written_list workshop_written(const struct workshop *workshop, struct arena *arena);
