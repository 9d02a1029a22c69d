/* Finds the processes of the job that run without the probe. */
#pragma once

#include "agents/node/agent.h"

/* Tells the engine of each working process that a probed one has started or become, but that has
 * not greeted the agent, and why. */
void strays_search(struct agent *agent);

/* For a process that has gone on, or has ended, without greeting again after it called exec. */
void strays_confirm(struct agent *agent, const struct process *process);
