/* What the census shows of a whole job. */
#include "strategies/strategies.h"

static bool covers(const struct asl_program *program, const struct asl_property *property)
{
    (void)program;
    return !strategy_is_of(property, FAMILY_HISTORY) && !strategy_is_of(property, FAMILY_SCALING);
}

const struct strategy strategy_watch = {"watch", NULL, covers};
