/* Every family, each from its top properties down. */
#include "strategies/strategies.h"

static bool covers(const struct asl_property *property)
{
    (void)property;
    return true;
}

const struct strategy strategy_auto = {"auto", "all properties", covers};
