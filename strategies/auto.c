/* Every family that one run can show, each from its top properties down. */
#include "strategies/strategies.h"

static bool covers(const struct asl_program *program, const struct asl_property *property)
{
    (void)program;
    return !strategy_is_of(property, FAMILY_HISTORY) && !strategy_is_of(property, FAMILY_SCALING) &&
           !strategy_is_of(property, FAMILY_ALLOCATION);
}

const struct strategy strategy_auto = {"auto", "all that one run can show", covers};
