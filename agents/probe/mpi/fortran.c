/* The wrappers for Fortran. Some bindings pass through the C functions and some do not, so a call
 * is measured here, where its caller is the user's line. All bindings pass every argument by
 * address and lay handles and statuses out alike; mpi_f08 may leave out the error code. */
#include "agents/probe/mpi/verbs.h"

#include <limits.h>
#include <string.h>

_Static_assert(__builtin_types_compatible_p(MPI_Fint, int),
               "arrays of counts are passed on as they are");

#ifdef OPEN_MPI

enum { PASSES_THROUGH_C = false };

/* Fortran's MPI_IN_PLACE is the address of this common block. */
extern int mpi_fortran_in_place_ __attribute__((weak));

#define IN_PLACE (buffer_of(sendbuf, binding) == &mpi_fortran_in_place_)
#define IGNORED(status) ((status) == MPI_F_STATUS_IGNORE)
#define ALL_IGNORED(statuses) ((statuses) == MPI_F_STATUSES_IGNORE)

static session_handle (*session_from_fortran)(MPI_Fint session);

static void meet_fortran(void)
{
    if (!session_from_fortran)
        session_from_fortran =
            (__typeof__(session_from_fortran))sounder_wrappers.probe->find_hidden(
                "PMPI_Session_f2c");
}

#define SESSION(pointer) (session_from_fortran ? session_from_fortran(*(pointer)) : NULL)

#else

enum { PASSES_THROUGH_C = true };

extern int MPIR_F08_MPI_IN_PLACE __attribute__((weak));
#pragma weak MPI_F08_STATUS_IGNORE
#pragma weak MPI_F08_STATUSES_IGNORE
static const void *in_place; /* of mpif.h and `use mpi` */

#define SESSION(pointer) (*(pointer))
#define SENTINEL(older, newer)                                                                     \
    (binding == BINDING_FORTRAN ? (const void *)(older) : (const void *)(newer))
#define IN_PLACE (buffer_of(sendbuf, binding) == SENTINEL(in_place, &MPIR_F08_MPI_IN_PLACE))
#define IGNORED(status) ((status) == SENTINEL(MPI_F_STATUS_IGNORE, MPI_F08_STATUS_IGNORE))
#define ALL_IGNORED(statuses)                                                                      \
    ((statuses) == SENTINEL(MPI_F_STATUSES_IGNORE, MPI_F08_STATUSES_IGNORE))

/* MPICH learns the addresses of the common blocks within the first Fortran call, which is too late
 * for that call's wrapper. */
static void meet_fortran(void)
{
    if (in_place)
        return;
    function *learn = (function *)sounder_wrappers.probe->find_hidden("mpirinitf_");
    const void *const *known = sounder_wrappers.probe->find_hidden("MPIR_F_MPI_IN_PLACE");
    if (learn)
        learn();
    in_place = known ? *known : NULL;
}

#endif

/* Every compiler's array descriptor begins with the address of the data. */
HOT const void *buffer_of(const void *argument, enum binding binding)
{
    return binding == BINDING_F08TS ? *(const void *const *)argument : argument;
}

/* A Fortran status has the bytes of a C status, at a looser alignment. */
HOT const MPI_Status *aligned(MPI_Status *copy, const MPI_Fint *statuses, int index)
{
    return memcpy(copy, (const char *)statuses + (size_t)index * sizeof *copy, sizeof *copy);
}

/* MPI ignores blanks at both ends of a name. Some compilers pass its length in 32 bits. The result
 * lasts while the rank's lock is held. */
static const char *trimmed(const char *text, uint32_t length)
{
    static char copy[PATH_MAX];
    for (; length && *text == ' '; length--)
        text++;
    while (length && text[length - 1] == ' ')
        length--;
    length = length < PATH_MAX ? length : PATH_MAX - 1;
    copy[length] = '\0';
    return memcpy(copy, text, length);
}

#define DECLARE(name) MPI_Fint *name // NOLINT(bugprone-macro-parentheses): a declaration
#define INT(pointer) (*(pointer))
#define OUT(pointer) (*(pointer))
#define TYPE(pointer) PMPI_Type_f2c(*(pointer))
#define COMM(pointer) PMPI_Comm_f2c(*(pointer))
#define MADE(pointer) COMM(pointer)
#define WIN(pointer) PMPI_Win_f2c(*(pointer))
#define MADE_WIN(pointer) WIN(pointer)
#define FILE_HANDLE(pointer) PMPI_File_f2c(*(pointer))
#define MADE_FILE(pointer) FILE_HANDLE(pointer)
#define GROUP(pointer) PMPI_Group_f2c(*(pointer))
#define TEXT(name) trimmed((const char *)(name), (uint32_t)length)
#define REQUEST(pointer) PMPI_Request_f2c(*(pointer))
#define HANDLE(pointer) REQUEST(pointer)
#define MESSAGE(pointer) PMPI_Message_f2c(*(pointer))
#define STATUS(array, index) aligned(&(MPI_Status){0}, array, index)
#define TYPES fortran_types
#define COUNTS counts
#define FIRST_INDEX 1

HOT void pass_on(unsigned mark)
{
    if (PASSES_THROUGH_C)
        thread.passing = (uint16_t)mark;
}

/* Calls the binding's own function, and gives its error code. */
#define INVOKE(Name, ...)                                                                          \
    (pass_on(CALL_##Name + 1), ((__typeof__(subroutine))next[CALL_##Name][binding])(__VA_ARGS__),  \
     pass_on(0), error)

/* From a wrapper's body, which has the binding and the caller's address, makes the symbols. The
 * lengths of up to two strings follow the last argument. Where there is no string, the word in that
 * place is passed on all the same, and nobody looks at it. */
#define ALL_BINDINGS(Name, ...)                                                                    \
    ONE_BINDING(Name, FORTRAN, __VA_ARGS__)                                                        \
    ONE_BINDING(Name, F08, __VA_ARGS__) ONE_BINDING(Name, F08TS, __VA_ARGS__)
#define ONE_BINDING(Name, binding, declarations, arguments)                                        \
    static void wrap_##Name##_##binding(SPREAD_OUT declarations MPI_Fint *error, size_t length,    \
                                        size_t other)                                              \
    {                                                                                              \
        int result = body_##Name(SPREAD_OUT arguments length, other, BINDING_##binding,            \
                                 __builtin_return_address(0));                                     \
        if (error)                                                                                 \
            *error = result;                                                                       \
    }
#define BODY(Name, ...)                                                                            \
    __attribute__((noinline)) static int body_##Name(__VA_ARGS__ size_t length, size_t other,      \
                                                     enum binding binding, const void *address)
#define LOCALS(...)                                                                                \
    void (*subroutine)(__VA_ARGS__ MPI_Fint *, size_t, size_t);                                    \
    MPI_Fint error = MPI_SUCCESS

BODY(Init, )
{
    LOCALS();
    uint64_t enter = life_beginning();
    life_begin(CALL_Init, address, enter, INVOKE(Init, &error, length, other) == MPI_SUCCESS, NULL);
    return error;
}

BODY(Init_thread, DECLARE_ALL(required, provided), )
{
    LOCALS(MPI_Fint *, MPI_Fint *, );
    uint64_t enter = life_beginning();
    bool succeeded = INVOKE(Init_thread, required, provided, &error, length, other) == MPI_SUCCESS;
    life_begin(CALL_Init_thread, address, enter, succeeded, NULL);
    return error;
}

BODY(Finalize, )
{
    LOCALS();
    struct call call;
    bool measured = life_ending(&call, CALL_Finalize, address);
    int result = INVOKE(Finalize, &error, length, other);
    if (measured)
        life_end(&call, NULL);
    return result;
}

BODY(Session_init, DECLARE_ALL(info, handler, session), )
{
    LOCALS(MPI_Fint *, MPI_Fint *, MPI_Fint *, );
    uint64_t enter = life_beginning();
    bool succeeded =
        INVOKE(Session_init, info, handler, session, &error, length, other) == MPI_SUCCESS;
    session_handle made = succeeded ? SESSION(session) : 0;
    life_begin(CALL_Session_init, address, enter, succeeded, &made);
    return error;
}

BODY(Session_finalize, DECLARE(session), )
{
    LOCALS(MPI_Fint *, );
    struct call call;
    bool measured = life_ending(&call, CALL_Session_finalize, address);
    session_handle kept = measured ? SESSION(session) : 0;
    int result = INVOKE(Session_finalize, session, &error, length, other);
    if (measured)
        life_end(&call, &kept);
    return result;
}

BODY(Buffer_flush, )
{
    LOCALS();
    MEASURE(false, Buffer_flush, Completion, address, ,
            INVOKE(Buffer_flush, &error, length, other), );
}

ALL_BINDINGS(Session_init, (DECLARE_ALL(info, handler, session), ), (info, handler, session, ))
ALL_BINDINGS(Session_finalize, (DECLARE(session), ), (session, ))
ALL_BINDINGS(Buffer_flush, (), ())
ALL_BINDINGS(Init, (), ())
ALL_BINDINGS(Init_thread, (DECLARE_ALL(required, provided), ), (required, provided, ))
ALL_BINDINGS(Finalize, (), ())

#define CALL_BY_HAND(...)
#define CALL(Name, name, kind, parameters, before, after)                                          \
    BODY(Name, DECLARE_ALL parameters, )                                                           \
    {                                                                                              \
        LOCALS(DECLARE_ALL parameters, );                                                          \
        MEASURE(call_is_quick(CALL_##Name, address), Name, kind, address, before,                  \
                INVOKE(Name, SPREAD_OUT parameters, &error, length, other), after);                \
    }                                                                                              \
    ALL_BINDINGS(Name, (DECLARE_ALL parameters, ), (SPREAD_OUT parameters, ))
#include "agents/wire/mpi_calls.def"

__attribute__((constructor)) static void offer(void)
{
    sounder_wrappers.meet_fortran = meet_fortran;
#define OFFER(Name, binding)                                                                       \
    sounder_wrappers.wrapper[CALL_##Name][BINDING_##binding] = (function *)wrap_##Name##_##binding;
#define CALL(Name, ...) OFFER(Name, FORTRAN) OFFER(Name, F08) OFFER(Name, F08TS)
#include "agents/wire/mpi_calls.def"
}
