/* The wrappers for Fortran, whose bindings in Open MPI do not pass through the C functions. All
 * three bindings pass every argument by address and lay handles and statuses out alike; only the
 * error code, which mpi_f08 may leave out, differs. */
#include "agents/probe/mpi/verbs.h"

#include <string.h>

_Static_assert(__builtin_types_compatible_p(MPI_Fint, int),
               "arrays of counts are passed on as they are");

/* Fortran's MPI_IN_PLACE is the address of this common block. */
extern int mpi_fortran_in_place_ __attribute__((weak));

/* Open MPI's Fortran status has the bytes of its C status, at a looser alignment. */
HOT const MPI_Status *aligned(MPI_Status *copy, const MPI_Fint *statuses, int index)
{
    return memcpy(copy, (const char *)statuses + (size_t)index * sizeof *copy, sizeof *copy);
}

#define DECLARE(name) MPI_Fint *name // NOLINT(bugprone-macro-parentheses): a declaration
#define INT(pointer) (*(pointer))
#define OUT(pointer) (*(pointer))
#define TYPE(pointer) PMPI_Type_f2c(*(pointer))
#define COMM(pointer) PMPI_Comm_f2c(*(pointer))
#define MADE(pointer) COMM(pointer)
#define REQUEST(pointer) PMPI_Request_f2c(*(pointer))
#define MESSAGE(pointer) PMPI_Message_f2c(*(pointer))
#define STATUS(array, index) aligned(&(MPI_Status){0}, array, index)
#define TYPES fortran_types
#define IN_PLACE (sendbuf == &mpi_fortran_in_place_)
#define IGNORED(status) ((status) == MPI_F_STATUS_IGNORE)
#define ALL_IGNORED(statuses) ((statuses) == MPI_F_STATUSES_IGNORE)
#define FIRST_INDEX 1

/* From a wrapper's body, which has the binding and the caller's address, makes the two symbols. */
#define BOTH_BINDINGS(Name, ...)                                                                   \
    ONE_BINDING(Name, FORTRAN, __VA_ARGS__) ONE_BINDING(Name, F08, __VA_ARGS__)
#define ONE_BINDING(Name, binding, declarations, arguments)                                        \
    static void wrap_##Name##_##binding(SPREAD_OUT declarations MPI_Fint *error)                   \
    {                                                                                              \
        int result = body_##Name(SPREAD_OUT arguments next[CALL_##Name][BINDING_##binding],        \
                                 __builtin_return_address(0));                                     \
        if (error)                                                                                 \
            *error = result;                                                                       \
    }

static int body_Init(function *target, const void *address)
{
    life_beginning();
    MPI_Fint result = MPI_SUCCESS;
    ((void (*)(MPI_Fint *))target)(&result);
    if (result == MPI_SUCCESS)
        life_begin(CALL_Init, address);
    return result;
}

static int body_Init_thread(MPI_Fint *required, MPI_Fint *provided, function *target,
                            const void *address)
{
    life_beginning();
    MPI_Fint result = MPI_SUCCESS;
    ((void (*)(MPI_Fint *, MPI_Fint *, MPI_Fint *))target)(required, provided, &result);
    if (result == MPI_SUCCESS)
        life_begin(CALL_Init_thread, address);
    return result;
}

static int body_Finalize(function *target, const void *address)
{
    struct call call;
    bool measured = life_ending(&call, address);
    MPI_Fint result = MPI_SUCCESS;
    ((void (*)(MPI_Fint *))target)(&result);
    if (measured)
        life_end(&call);
    return result;
}

BOTH_BINDINGS(Init, (), ())
BOTH_BINDINGS(Init_thread, (DECLARE_ALL(required, provided), ), (required, provided, ))
BOTH_BINDINGS(Finalize, (), ())

#define CALL_BY_HAND(...)
#define CALL(Name, name, kind, parameters, before, after)                                          \
    static int body_##Name(DECLARE_ALL parameters, function *target, const void *address)          \
    {                                                                                              \
        void (*subroutine)(DECLARE_ALL parameters, MPI_Fint *) = (__typeof__(subroutine))target;   \
        MPI_Fint error = MPI_SUCCESS;                                                              \
        MEASURE(call_is_quick(CALL_##Name, address), Name, kind, address, before,                  \
                (subroutine(SPREAD_OUT parameters, &error), error), after);                        \
    }                                                                                              \
    BOTH_BINDINGS(Name, (DECLARE_ALL parameters, ), (SPREAD_OUT parameters, ))
#include "agents/wire/mpi_calls.def"

__attribute__((constructor)) static void offer(void)
{
#define CALL(Name, ...)                                                                            \
    sounder_wrappers.wrapper[CALL_##Name][BINDING_FORTRAN] = (function *)wrap_##Name##_FORTRAN;    \
    sounder_wrappers.wrapper[CALL_##Name][BINDING_F08] = (function *)wrap_##Name##_F08;
#include "agents/wire/mpi_calls.def"
}
