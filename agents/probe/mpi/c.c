/* The wrappers for C and C++. Each calls the next MPI_ function rather than the PMPI_ one, so that
 * another preloaded tool still sees its calls. */
#include "agents/probe/mpi/c.h"

#define COUNTS counts
#define NEXT(Name) ((__typeof__(wrap_##Name) *)next[CALL_##Name][BINDING_C])

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` has its own
#define BEGIN(Name, arguments, session)                                                            \
    if (is_passed_on(CALL_##Name))                                                                 \
        return NEXT(Name) arguments;                                                               \
    uint64_t enter = life_beginning();                                                             \
    int result = NEXT(Name) arguments;                                                             \
    life_begin(CALL_##Name, __builtin_return_address(0), enter, result == MPI_SUCCESS, session);   \
    return result

#define END(Name, arguments, session)                                                              \
    if (is_passed_on(CALL_##Name))                                                                 \
        return NEXT(Name) arguments;                                                               \
    struct call call;                                                                              \
    bool measured = life_ending(&call, CALL_##Name, __builtin_return_address(0));                  \
    int result = NEXT(Name) arguments;                                                             \
    if (measured)                                                                                  \
        life_end(&call, session);                                                                  \
    return result
// NOLINTEND(bugprone-macro-parentheses)

static int wrap_Init(int *count, char ***arguments)
{
    BEGIN(Init, (count, arguments), NULL);
}

static int wrap_Init_thread(int *count, char ***arguments, int required, int *provided)
{
    BEGIN(Init_thread, (count, arguments, required, provided), NULL);
}

static int wrap_Session_init(MPI_Info info, MPI_Errhandler handler, session_handle *session)
{
    BEGIN(Session_init, (info, handler, session), session);
}

static int wrap_Finalize(void)
{
    END(Finalize, (), NULL);
}

static int wrap_Session_finalize(session_handle *session)
{
    session_handle kept = session ? *session : 0;
    END(Session_finalize, (session), &kept);
}

static int wrap_Buffer_flush(void)
{
    MEASURE(false, Buffer_flush, Completion, __builtin_return_address(0), , NEXT(Buffer_flush)(), );
}

/* Each is compiled twice, so that the common case is a short, straight run. */
// NOLINTBEGIN(bugprone-macro-parentheses): `parameters` has its own
#define CALL_BY_HAND(...)
#define CALL(Name, name, kind, parameters, before, after)                                          \
    static int wrap_##Name(DECLARE_ALL parameters);                                                \
    __attribute__((noinline)) static int careful_##Name(DECLARE_ALL parameters,                    \
                                                        const void *address)                       \
    {                                                                                              \
        if (is_passed_on(CALL_##Name))                                                             \
            return NEXT(Name) parameters;                                                          \
        MEASURE(false, Name, kind, address, before, NEXT(Name) parameters, after);                 \
    }                                                                                              \
    static int wrap_##Name(DECLARE_ALL parameters)                                                 \
    {                                                                                              \
        const void *address = __builtin_return_address(0);                                         \
        if (RARELY(!call_is_quick(CALL_##Name, address)))                                          \
            return careful_##Name(SPREAD_OUT parameters, address);                                 \
        MEASURE(true, Name, kind, address, before, NEXT(Name) parameters, after);                  \
    }
#include "agents/wire/mpi_calls.def"
// NOLINTEND(bugprone-macro-parentheses)

/* Declaring each wrapper with MPI's own type makes the compiler check the table. The newer
 * functions are checked against the headers that are known to have them in their final form. */
#define CALL(Name, ...) static __typeof__(PMPI_##Name) wrap_##Name;
#define CALL_BY_HAND(...)
#if !defined(MPICH_NUMVERSION) || defined(I_MPI_VERSION) || MPICH_NUMVERSION < 40002300
#define CALL_4_0(...)
#define CALL_4_1(...)
#elif MPICH_NUMVERSION < 40200300
#define CALL_4_1(...)
#endif
#include "agents/wire/mpi_calls.def"

__attribute__((constructor)) static void offer(void)
{
#define CALL(Name, ...) sounder_wrappers.wrapper[CALL_##Name][BINDING_C] = (function *)wrap_##Name;
#include "agents/wire/mpi_calls.def"
}
