/* Simulates caches that replace the least recently used line, and says why each miss happened. A
 * level sees the misses of the one before. */
#pragma once

#include "agents/wire/study.h"

#include <stddef.h>

enum { DISTANCES = 16 }; /* classes of reuse distances */

/* What became of some accesses. */
struct tally {
    uint64_t outcomes[MOST_LEVELS][OUTCOME_COUNT];
    uint64_t distances[DISTANCES];
};

/* The node's own, from hwloc; without levels if it does not know them. */
struct caches caches_of_node(void);

struct simulator *simulator_create(const struct caches *caches);
void simulator_destroy(struct simulator *simulator);

/* Returns the outcome at the first level. An access that spans two lines counts once, as the worse.
 */
enum outcome simulator_access(struct simulator *simulator, uint64_t address, unsigned width,
                              struct tally *tally);

/* A bound on the bytes that are touched before a line is used again, in the median; NaN if none is.
 */
double simulator_reuse(const struct simulator *simulator, const struct tally *tally);
