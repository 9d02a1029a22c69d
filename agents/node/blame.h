/* Collects the evidence for a wait's cause: what the late rank did since it last synchronised with
 * the waiting one, less what that one did. The two may be on different nodes; the engine adds the
 * halves. */
#pragma once

#include "agents/node/agent.h"

/* One side of one wait. */
struct side {
    struct process *process;
    uint8_t activity; /* its thread */
    uint64_t enter;   /* of its call */
    int other;        /* the other side's rank */
    uint32_t comm;
    uint64_t wait;    /* in ticks */
    uint64_t waiting; /* when the waiting rank entered its call */
};

/* When this side last synchronised with the other, as far as its own calls show. */
uint64_t blame_since(const struct side *side);

/* Adds what the side did from `since` to its call, times `factor`. `wait` says which wait it is
 * for. */
void blame_side(struct agent *agent, const struct side *side, uint64_t since, double factor,
                struct wire_blame wait);

void blame_add(struct agent *agent, struct wire_blame blame);

/* Sends and forgets what was added. */
void blame_report(struct agent *agent);
