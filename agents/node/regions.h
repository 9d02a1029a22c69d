/* Which parallel region was running at a recent moment. */
#pragma once

#include "agents/node/agent.h"

bool regions_is_serial(const struct process *process, uint64_t ticks);

/* The place of the outermost one; 0 for none. */
uint64_t regions_place(struct agent *agent, struct process *process, uint64_t ticks);
