#include "strategies/strategies.h"

#include <strings.h>

extern const struct strategy strategy_auto, strategy_mpi;

const struct strategy *const strategies[] = {&strategy_auto, &strategy_mpi, NULL};

const struct strategy *strategy_find(const char *name)
{
    for (size_t i = 0; strategies[i]; i++)
        if (strcasecmp(strategies[i]->name, name) == 0)
            return strategies[i];
    return NULL;
}
