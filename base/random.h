/* Seeded random numbers. Any value of `state` is a seed. */
#pragma once

#include "base/hash.h"

#include <math.h>
#include <stddef.h>

struct random {
    uint64_t state;
};

static inline uint64_t random_bits(struct random *random)
{
    return random->state = hash_add(random->state, 1);
}

static inline size_t random_below(struct random *random, size_t count)
{
    return count ? random_bits(random) % count : 0;
}

/* Between 0 and 1, and never either. */
static inline double random_uniform(struct random *random)
{
    return ((double)(random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

static inline double random_normal(struct random *random)
{
    double radius = sqrt(-2 * log(random_uniform(random)));
    return radius * cos(2 * M_PI * random_uniform(random));
}
