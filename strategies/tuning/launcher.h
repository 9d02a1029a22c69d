/* The command line and the variables that give a setting to all ranks. */
#pragma once

#include "strategies/tuning/placeholders.h"

struct invocation {
    word_list words;     /* ends with NULL */
    word_list variables; /* NAME=VALUE; ends with NULL */
    size_t own_count;    /* of those, the setting's; the rest take them to other nodes */
    double cores;        /* ranks times threads, as far as the command and the variables say */
};

struct invocation launcher_invocation(const struct space *space, const struct setting *setting,
                                      const char *const *command, struct arena *arena);
void launcher_release(struct invocation *invocation);

/* Whether the variable of a TUNE clause can have an effect on that command. */
bool launcher_heeds(const char *const *command, const char *variable);

/* The number of ranks that the command asks for, if it can be given another; else 0. */
long launcher_ranks(const char *const *command);

/* Gives it another, in a copy of its words. */
void launcher_set_ranks(const char **command, long ranks, struct arena *arena);
