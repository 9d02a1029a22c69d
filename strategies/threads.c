/* OpenMP and locks. */
#include "strategies/strategies.h"

static bool covers(const struct asl_program *program, const struct asl_property *property)
{
    (void)program;
    return strategy_takes(property, "Threads");
}

const struct strategy strategy_threads = {
    "threads", "the Threads family, and properties without a family", covers};
