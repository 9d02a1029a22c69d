/* Which parallel region was running at a recent moment. */
#pragma once

#include "agents/node/agent.h"

bool regions_is_serial(const struct process *process, uint64_t ticks);

/* The place of the outermost one; 0 for none. */
uint64_t regions_place(struct agent *agent, struct process *process, uint64_t ticks);

/* A region's function that ends in a call of a library leaves no frame. This puts one in, if there
 * is room, and returns the new count. */
size_t regions_restore_frame(struct agent *agent, struct process *process, uint64_t ticks,
                             struct frame *frames, size_t count, size_t capacity);
