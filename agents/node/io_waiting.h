/* Whether the other ranks of a node were waiting for a rank while it did I/O. */
#pragma once

#include "agents/node/agent.h"

/* The share of the other ranks' time, from 0 to 1, that they spent waiting during a call of
 * `ticks` that the rank left at `leave`. Negative if its step has no other rank on this node. */
double io_awaited_share(const struct agent *agent, const struct process *process, uint64_t leave,
                        uint64_t ticks);
