/* Turns a process's samples outside MPI into time at call paths, and keeps the recent ones. */
#pragma once

#include "agents/node/agent.h"

/* Takes in the timer samples that have come. */
void profile_drain(struct agent *agent, struct process *process);

/* Samples the process if it is blocked. Returns false once it has ended. */
bool profile_look(struct agent *agent, struct process *process);

/* Where another event's sample was. It is zeroed inside MPI and in a pause. */
struct sighted {
    uint64_t path, region;
};

struct sighted profile_locate(struct agent *agent, struct process *process,
                              const struct sample *sample);

/* The index of the first moment of the history at or after that time. */
size_t profile_since(const struct process *process, uint64_t ticks);

/* Of a moment's weight, after the one before it of the same thread, which may be NULL. */
double profile_variance(const struct moment *moment, const struct moment *previous);
