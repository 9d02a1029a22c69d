#include "strategies/strategies.h"

#include <strings.h>

extern const struct strategy strategy_auto, strategy_mpi, strategy_threads, strategy_io,
    strategy_node, strategy_loops, strategy_cache;

const struct strategy *const strategies[] = {&strategy_auto,  &strategy_mpi,     &strategy_threads,
                                             &strategy_io,    &strategy_node,    &strategy_loops,
                                             &strategy_cache, &strategy_scaling, NULL};

const struct strategy *strategy_find(const char *name)
{
    for (size_t i = 0; strategies[i]; i++)
        if (strcasecmp(strategies[i]->name, name) == 0)
            return strategies[i];
    return NULL;
}

bool strategy_takes(const struct asl_property *property, const char *family)
{
    return !property->family || strategy_is_of(property, family);
}

bool strategy_is_of(const struct asl_property *property, const char *family)
{
    return property->family && strcasecmp(property->family, family) == 0;
}
