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
 * mask and dispositions. Returns NULL and sets *status to 125, 126 or 127 if it cannot. */
struct launch *launch_start(char *const *command, const char *contact, int *status,
                            struct error *error);

/* Starts a command without the probe and without input. Its output goes to the files "stdout" and
 * "stderr" in the folder. */
struct launch *launch_start_aside(char *const *command, const char *folder, struct error *error);

void launch_signal(const struct launch *launch, int number);

/* Until this call no signal that is passed on can end the caller, so store the result first. */
void launch_destroy(struct launch *launch);

/* Becomes readable when launch_attend has something to do. */
int launch_descriptor(const struct launch *launch);

struct launch_end {
    int exit_status; /* 128 + the signal, if one ended it */
    int signal;
    bool stopped;       /* a signal that asks to stop was sent to it while it ran */
    double cpu_seconds; /* of the command and the children that it waited for */
};

/* Passes signals on to the command, except those that it got itself, as the whole process group
 * does on Ctrl-C. Returns true, and fills `end`, once the command has ended. */
bool launch_attend(struct launch *launch, struct launch_end *end);

/* If a word of the command names a binary that cannot take the probe, being static or setuid, a
 * sentence that says so with the remedy; else NULL. The caller frees it. */
char *launch_obstacle(char *const *command);
