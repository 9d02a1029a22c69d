/* Why the hot loops are slow, or only what the caches have to do with it. */
#include "strategies/strategies.h"

#include <string.h>

static bool is_one_of(const struct asl_property *property, const char *const *names)
{
    while (*names && strcmp(*names, property->name) != 0)
        names++;
    return *names;
}

static bool covers_loops(const struct asl_property *property)
{
    return strategy_takes(property, "Loops") ||
           is_one_of(property, (const char *const[]){"HotSpot", "BranchMisprediction", NULL});
}

static bool covers_cache(const struct asl_property *property)
{
    return !property->family ||
           is_one_of(property, (const char *const[]){"HotSpot", "MemoryBound", "CapacityMisses",
                                                     "ConflictMisses", "StridedAccess",
                                                     "FalseSharing", "InconclusiveLoop", NULL});
}

const struct strategy strategy_loops = {
    "loops", "the Loops family, mispredicted branches, and properties without a family",
    covers_loops};
const struct strategy strategy_cache = {"cache", "of those, what the caches cause", covers_cache};
