#include "agents/match/tally.h"

enum { STRETCH_CALLS = 16 }; /* examined calls that are enough to end a stretch */

static double size_of(struct extent extent, bool is_time)
{
    return is_time ? extent.seconds : extent.calls;
}

void tally_add(struct tally *tally, unsigned stratum, double value, double seconds)
{
    struct tally_stratum *own = &tally->strata[stratum];
    own->current.value += value;
    own->current.extent.seconds += seconds;
    own->current.extent.calls++;
    own->examined.seconds += seconds;
    own->examined.calls++;
}

/* A few calls are steadied by those of the stretch before, unless they are all that there were. */
static double rate(const struct tally_stratum *own, bool alone, bool is_time)
{
    double value = own->current.value + (alone ? 0 : own->previous.value);
    double size = size_of(own->current.extent, is_time) +
                  (alone ? 0 : size_of(own->previous.extent, is_time));
    return size > 0 ? value / size : 0;
}

static double scale(struct tally_stratum *own, struct extent census, bool is_time)
{
    double size = size_of(census, is_time) - size_of(own->before, is_time);
    double calls = own->current.extent.calls;
    bool enough = calls >= STRETCH_CALLS;
    bool alone = enough || (calls > 0 && calls >= census.calls - own->before.calls);
    double value = own->settled + size * rate(own, alone, is_time);
    if (enough) {
        own->settled = value;
        own->before = census;
        own->previous = own->current;
        own->current = (struct batch){0};
    }
    return value;
}

struct estimate tally_estimate(struct tally *tally, const struct extent census[STRATA],
                               bool is_time)
{
    struct estimate estimate = {0};
    for (unsigned i = 0; i < STRATA; i++) {
        struct tally_stratum *own = &tally->strata[i];
        if (own->examined.calls > 0)
            estimate.by_stratum[i] = scale(own, census[i], is_time);
        else
            estimate.blind += census[i].seconds;
        estimate.value += estimate.by_stratum[i];
        estimate.examined.seconds += own->examined.seconds;
        estimate.examined.calls += own->examined.calls;
    }
    return estimate;
}
