/* Communication alone. */
#include "strategies/strategies.h"

static bool covers(const struct asl_program *program, const struct asl_property *property)
{
    (void)program;
    return strategy_takes(property, "MPI") || strategy_takes(property, "One-sided");
}

const struct strategy strategy_mpi = {
    "mpi", "the MPI and One-sided families, and properties without a family", covers};
