/* Communication alone. A property of no family is the user's own, and was given to be searched. */
#include "strategies/strategies.h"

#include <strings.h>

static bool covers(const struct asl_property *property)
{
    return !property->family || strcasecmp(property->family, "MPI") == 0;
}

const struct strategy strategy_mpi = {"mpi", "the MPI family, and properties without a family",
                                      covers};
