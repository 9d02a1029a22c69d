/* How the regions grow over launches at several sizes. */
#include "strategies/strategies.h"

static bool covers(const struct asl_program *program, const struct asl_property *property)
{
    (void)program;
    return strategy_takes(property, FAMILY_SCALING) || property->observation;
}

const struct strategy strategy_scaling = {
    "scaling", "which regions will dominate on more cores, from --launches at several sizes",
    covers};
