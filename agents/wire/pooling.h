/* What the agents and the engine agree on about the ranks of a large world. */
#pragma once

#include "base/hash.h"

#include <stdbool.h>

/* A rank is followed once it lies outside those that are, by this share of its lifetime. */
static const double POOLING_MARGIN = 0.02;

/* Whether the rank is among the `sample` or so that stand for the pool. Ranks at even distances
 * might all be the first of their nodes, so each stretch has one at a random place. */
static inline bool pooling_samples(uint64_t rank, uint64_t size, uint64_t sample)
{
    uint64_t stretch = sample && size > sample ? size / sample : 1;
    return rank % stretch == hash_add(size, rank / stretch) % stretch;
}
