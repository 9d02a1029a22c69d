/* The wrappers for the functions with large counts, such as MPI_Send_c. They count as their plain
 * forms. One for a function that has no such form is never bound. */
#define LARGE_COUNTS
#include "agents/probe/mpi/c.h"

#ifndef OPEN_MPI

#define COUNTS large_counts
#define NEXT(Name) ((__typeof__(wrap_##Name) *)next[CALL_##Name][BINDING_LARGE])

// NOLINTBEGIN(bugprone-macro-parentheses): `parameters` has its own
#define CALL_BY_HAND(...)
#define CALL(Name, name, kind, parameters, before, after)                                          \
    static int wrap_##Name(DECLARE_ALL parameters)                                                 \
    {                                                                                              \
        MEASURE(false, Name, kind, __builtin_return_address(0), before, NEXT(Name) parameters,     \
                after);                                                                            \
    }
#include "agents/wire/mpi_calls.def"
// NOLINTEND(bugprone-macro-parentheses)

__attribute__((constructor)) static void offer(void)
{
#define CALL_BY_HAND(...)
#define CALL(Name, ...)                                                                            \
    sounder_wrappers.wrapper[CALL_##Name][BINDING_LARGE] = (function *)wrap_##Name;
#include "agents/wire/mpi_calls.def"
}

#endif
