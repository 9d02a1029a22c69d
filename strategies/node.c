/* What happens within a node. */
#include "strategies/strategies.h"

static bool covers(const struct asl_program *program, const struct asl_property *property)
{
    (void)program;
    return strategy_takes(property, "Node") || strategy_takes(property, "Counters");
}

const struct strategy strategy_node = {
    "node", "the Node and Counters families, and properties without a family", covers};
