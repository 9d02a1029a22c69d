/* Reduces the node's ranks of a large world to sums, but for those that are followed singly. */
#pragma once

#include "agents/node/agent.h"

/* Decides, when a process has become a rank, whether it is pooled. */
void pool_admit(struct agent *agent, struct process *process);

/* Notes the state of a rank, pooled or not. */
void pool_note(struct agent *agent, const struct process *process,
               const struct wire_process *facts);

/* Adds to the sum of a value, for which so many more ranks now speak. */
void pool_add(struct agent *agent, const struct process *process, const struct wire_value *value,
              double amount, int ranks);

/* From now on the rank is reported singly, from its start. */
void pool_release(struct agent *agent, uint64_t world, uint64_t rank);

/* Sends what has changed. Without an engine, it first follows the node's own extremes. */
void pools_report(struct agent *agent);
