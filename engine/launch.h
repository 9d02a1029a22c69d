/* Starts the user's command with the probe in it, and stands in for it towards signals. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

/* The folder that holds the probe and the agent, found from this program's own path. NULL if one of
 * them is missing. The caller frees it. */
char *launch_folder(struct error *error);

/* Looks the command up as execvp would. Returns 0, or the exit status that env(1) would give. */
int launch_check(const char *command, struct error *error);

/* If this process is itself one of several that a launcher started, its rank; else -1. */
int launch_own_rank(void);

/* Starts the command with `contact` in its environment, and with the caller's descriptors, signal
 * mask, dispositions and timers. Every signal is passed on to it, except those that it got itself,
 * as the whole process group does on Ctrl-C. The caller's stay blocked for good, so that a late one
 * cannot change its exit status; a further launch gets those. Returns NULL and sets *status to 125,
 * 126 or 127 if it cannot. */
struct launch *launch_start(char *const *command, const char *contact, int *status,
                            struct error *error);

/* Starts a command without the probe and without input. Its output goes to the files "stdout" and
 * "stderr" in the folder. */
struct launch *launch_start_aside(char *const *command, const char *folder, struct error *error);

/* Replaces this process by the command, with the signals as they were before any launch. Returns
 * the errno if it cannot. */
int launch_become(char *const *command);

void launch_signal(const struct launch *launch, int number);

void launch_destroy(struct launch *launch);

/* Becomes readable once the command has ended. */
int launch_descriptor(const struct launch *launch);

struct launch_end {
    int exit_status; /* 128 + the signal, if one ended it */
    int signal;
    bool stopped;       /* a signal that asks to stop was sent to it while it ran */
    bool signalled;     /* any was, other than those of job control */
    double cpu_seconds; /* of the command and the children that it waited for */
};

/* Returns true, and fills `end`, once it has. */
bool launch_attend(struct launch *launch, struct launch_end *end);

/* If a word of the command names a binary that cannot take the probe, being static or setuid, a
 * sentence that says so with the remedy; else NULL. The caller frees it. */
char *launch_obstacle(char *const *command);
