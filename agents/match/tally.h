/* Scales what a pattern found in some calls of a site to all its calls. */
#pragma once

#include "agents/wire/shared.h"

#include <stdbool.h>

/* An amount of calls. */
struct extent {
    double seconds, calls;
};

struct batch {
    double value;
    struct extent extent;
};

/* One pattern in one stratum. The run is cut into stretches, each scaled by the calls examined in
 * it, so that the calls of one phase do not speak for another. A zeroed one is empty. */
struct tally_stratum {
    double settled;       /* the value of the stretches that are over */
    struct extent before; /* the census at the end of the last of them */
    struct batch previous, current;
    struct extent examined;
};

struct tally {
    struct tally_stratum strata[STRATA];
};

void tally_add(struct tally *tally, unsigned stratum, double value, double seconds);

struct estimate {
    double value, by_stratum[STRATA];
    struct extent examined;
    double blind; /* seconds in strata that no examined call speaks for */
};

/* A value that is a time grows with the calls' time, any other with their number. */
struct estimate tally_estimate(struct tally *tally, const struct extent census[STRATA],
                               bool is_time);
