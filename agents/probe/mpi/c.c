/* The wrappers for C and C++. Each calls the next MPI_ function rather than the PMPI_ one, so that
 * another preloaded tool still sees its calls. */
#include "agents/probe/mpi/verbs.h"

#define DECLARE(name) C_##name name
#define INT(value) (value)
#define OUT(pointer) (*(pointer))
#define TYPE(handle) (handle)
#define COMM(handle) (handle)
#define MADE(pointer) (*(pointer))
#define REQUEST(pointer) (*(pointer))
#define MESSAGE(pointer) (*(pointer))
#define STATUS(array, index) (&(array)[index])
#define TYPES types
#define IN_PLACE (sendbuf == MPI_IN_PLACE)
#define IGNORED(status) ((status) == MPI_STATUS_IGNORE)
#define ALL_IGNORED(statuses) ((statuses) == MPI_STATUSES_IGNORE)
#define FIRST_INDEX 0

#define NEXT(Name) ((__typeof__(PMPI_##Name) *)next[CALL_##Name][BINDING_C])

static int wrap_Init(int *count, char ***arguments)
{
    life_beginning();
    int result = NEXT(Init)(count, arguments);
    if (result == MPI_SUCCESS)
        life_begin(CALL_Init, __builtin_return_address(0));
    return result;
}

static int wrap_Init_thread(int *count, char ***arguments, int required, int *provided)
{
    life_beginning();
    int result = NEXT(Init_thread)(count, arguments, required, provided);
    if (result == MPI_SUCCESS)
        life_begin(CALL_Init_thread, __builtin_return_address(0));
    return result;
}

static int wrap_Finalize(void)
{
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
