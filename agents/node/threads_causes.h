/* Shares the waits of threads out among what the late thread did more of than the waiting one. */
#pragma once

#include "agents/node/agent.h"

/* Takes in the waits that the probe has logged from position `*tail` on, and moves that. */
void threads_find_causes(struct agent *agent, struct process *process, uint64_t *tail);
