/* Runs a command so that none of its processes outlives it, its time limit or the caller, even if
 * the caller is killed. A process in a session of its own stands between the two for that. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

struct kept_command {
    const char *const *words;     /* ends with NULL */
    const char *const *variables; /* NAME=VALUE, ending with NULL; may be NULL */
    const char *folder;           /* NULL for the current one */
    const char *input;            /* a file; NULL for none */
    const char *output, *errors;  /* files, which may be the same */
    double limit;                 /* seconds until SIGTERM; may be infinite */
    double grace;                 /* and from then until SIGKILL */
    /* Unless NULL, it is called whenever the descriptor can be read. */
    void (*attend)(void *context);
    /* Unless NULL, it is called before the clock starts, in the process that starts the command. If
     * it fails, so does the command, with its message. */
    int (*enter)(void *context, struct error *error);
    void *context;
    int descriptor;
};

/* A shell gives this plus the signal that ended a command. */
enum { SIGNALLED = 128 };

struct kept_end {
    int status; /* as a shell gives it */
    bool timed_out;
    double seconds, cpu_seconds;
};

/* From now on SIGINT, SIGTERM and SIGHUP end only the command that runs. */
void keeper_catch_signals(void);

/* Which of those has arrived, or 0. */
int keeper_signal(void);

struct kept_end keeper_run(const struct kept_command *command);
