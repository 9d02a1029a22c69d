/* Files, through MPI-IO, POSIX and stdio. */
#include "strategies/strategies.h"

static bool covers(const struct asl_program *program, const struct asl_property *property)
{
    (void)program;
    return strategy_takes(property, "I/O");
}

const struct strategy strategy_io = {"io", "the I/O family, and properties without a family",
                                     covers};
