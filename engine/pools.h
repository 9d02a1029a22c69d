/* The ranks of a large world that agents report only as sums. */
#pragma once

#include "engine/evidence.h"

struct pool_part {
    size_t node;
    struct wire_pool summary; /* the latest, without its members */
};

struct pool {
    uint64_t sample;
    struct process process; /* its values are sums, and pool_settle makes its facts means */
    double ranks;
    struct table parts; /* by node */
    struct table homes; /* those parts, by rank */
};

bool pools_take_node(struct evidence *evidence, size_t node, struct reader frame);
bool pools_take_sums(struct evidence *evidence, struct reader frame);

/* Works out `ranks` and the facts from the nodes' latest summaries. */
void pool_settle(struct pool *pool);

/* The node of a rank, pooled or not; -1 if it has not been announced. */
long pools_locate(const struct evidence *evidence, uint64_t world, int64_t rank);

void pools_write(const struct evidence *evidence, struct link *link);
void pools_free(struct evidence *evidence);
