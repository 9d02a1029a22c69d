/* The life of an agent that has no engine to give it orders: it reports by itself, ever more
 * rarely, and leaves after its last process. */
#pragma once

#include "agents/node/agent.h"

struct vigil {
    double started, next_report, busy;
    double deadline; /* the job's, on the monotonic clock; infinite once it has passed */
};

void vigil_start(struct vigil *vigil, struct agent *agent, const char *contact);

/* Reports if it is time, or `urgent`. Returns false when there is nothing left to watch. */
bool vigil_keep(struct vigil *vigil, struct agent *agent, bool urgent);

void vigil_end(struct agent *agent);
