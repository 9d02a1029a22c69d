/* The processes that have greeted the agent, from their start to the release of their memory. */
#pragma once

#include "agents/node/agent.h"

/* Takes the shared memory from a probe's connection and answers it. Returns false, without closing
 * the connection, if the probe has not sent it yet. */
bool process_greet(struct agent *agent, int connection);

/* Notices processes that have become ranks or have ended, and takes their samples. */
void processes_watch(struct agent *agent, bool look);

/* Frees the processes that have ended and that no question can concern any more. */
void processes_retire(struct agent *agent);

/* Lets the probes know that the agent is leaving. */
void processes_abandon(struct agent *agent);

/* NULL if that rank is not on this node. */
struct process *process_of_rank(const struct agent *agent, uint64_t world, int64_t rank);

void processes_set_rate(struct agent *agent, double hertz);
/* Samples one process at least so often, until this is called with 0. */
void process_hasten(const struct agent *agent, struct process *process, double hertz);

/* The path of the binary that a process runs now, or NULL; the caller frees it. */
char *program_of(int pid);
