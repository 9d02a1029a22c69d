/* The wrappers for C and C++. Each calls the next MPI_ function rather than the PMPI_ one, so that
 * another preloaded tool still sees its calls. */
#include "agents/probe/mpi/c.h"

#define COUNTS counts
#define NEXT(Name) ((__typeof__(PMPI_##Name) *)next[CALL_##Name][BINDING_C])

static int wrap_Init(int *count, char ***arguments)
{
    if (is_passed_on(CALL_Init))
        return NEXT(Init)(count, arguments);
    life_beginning();
    int result = NEXT(Init)(count, arguments);
    if (result == MPI_SUCCESS)
        life_begin(CALL_Init, __builtin_return_address(0));
    return result;
}

static int wrap_Init_thread(int *count, char ***arguments, int required, int *provided)
{
    if (is_passed_on(CALL_Init_thread))
        return NEXT(Init_thread)(count, arguments, required, provided);
    life_beginning();
    int result = NEXT(Init_thread)(count, arguments, required, provided);
    if (result == MPI_SUCCESS)
        life_begin(CALL_Init_thread, __builtin_return_address(0));
    return result;
}

static int wrap_Finalize(void)
{
    if (is_passed_on(CALL_Finalize))
        return NEXT(Finalize)();
    struct call call;
    bool measured = life_ending(&call, __builtin_return_address(0));
    int result = NEXT(Finalize)();
    if (measured)
        life_end(&call);
    return result;
}

/* Each is compiled twice, so that the common case is a short, straight run. Declaring the wrapper
 * with MPI's own type first makes the compiler check the table. */
// NOLINTBEGIN(bugprone-macro-parentheses): `parameters` has its own
#define CALL_BY_HAND(...)
#define CALL(Name, name, kind, parameters, before, after)                                          \
    __attribute__((noinline)) static int careful_##Name(DECLARE_ALL parameters,                    \
                                                        const void *address)                       \
    {                                                                                              \
        if (is_passed_on(CALL_##Name))                                                             \
            return NEXT(Name) parameters;                                                          \
        MEASURE(false, Name, kind, address, before, NEXT(Name) parameters, after);                 \
    }                                                                                              \
    static __typeof__(PMPI_##Name) wrap_##Name;                                                    \
    static int wrap_##Name(DECLARE_ALL parameters)                                                 \
    {                                                                                              \
        const void *address = __builtin_return_address(0);                                         \
        if (RARELY(!call_is_quick(CALL_##Name, address)))                                          \
            return careful_##Name(SPREAD_OUT parameters, address);                                 \
        MEASURE(true, Name, kind, address, before, NEXT(Name) parameters, after);                  \
    }
#include "agents/wire/mpi_calls.def"
// NOLINTEND(bugprone-macro-parentheses)

__attribute__((constructor)) static void offer(void)
{
#define CALL(Name, ...) sounder_wrappers.wrapper[CALL_##Name][BINDING_C] = (function *)wrap_##Name;
#include "agents/wire/mpi_calls.def"
}
