/* What has changed since another run, of the same size or of a smaller one. */
#include "strategies/strategies.h"

static bool covers(const struct asl_program *program, const struct asl_property *property)
{
    (void)program;
    return strategy_is_of(property, FAMILY_HISTORY) || strategy_is_of(property, FAMILY_SCALING);
}

const struct strategy strategy_history = {"history", NULL, covers};
