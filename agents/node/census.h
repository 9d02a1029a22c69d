/* Reports a process to the engine: its census, and what the patterns found, scaled by that. */
#pragma once

#include "agents/match/tally.h"
#include "agents/node/agent.h"

/* What one pattern found at one site of a process. */
struct finding {
    int pattern;
    struct tally tally;
    uint32_t experiment;     /* the latest that has added to it */
    double reported[STRATA]; /* the estimates that the blame was last scaled to */
};

/* Sends the process's record alone, so that the engine knows where its rank is. */
void census_announce(struct agent *agent, struct process *process);

/* Sends all that has changed since the last report. */
void census_report(struct agent *agent, struct process *process);

/* Names the libraries of a process that is ending, once for each program. */
void census_libraries(struct agent *agent, const struct process *process);
