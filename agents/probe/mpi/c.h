/* How the verbs reach the arguments of a call from C. */
#pragma once

#include "agents/probe/mpi/verbs.h"

#define DECLARE(name) C_##name name
#define INT(value) (value)
#define OUT(pointer) (*(pointer))
#define TYPE(handle) (handle)
#define COMM(handle) (handle)
#define MADE(pointer) (*(pointer))
#define WIN(handle) (handle)
#define MADE_WIN(pointer) (*(pointer))
#define FILE_HANDLE(handle) (handle)
#define MADE_FILE(pointer) (*(pointer))
#define GROUP(handle) (handle)
#define TEXT(name) (name)
#define REQUEST(pointer) (*(pointer))
#define HANDLE(handle) (handle)
#define MESSAGE(pointer) (*(pointer))
#define STATUS(array, index) (&(array)[index])
#define TYPES types
#define IN_PLACE (sendbuf == MPI_IN_PLACE)
#define IGNORED(status) ((status) == MPI_STATUS_IGNORE)
#define ALL_IGNORED(statuses) ((statuses) == MPI_STATUSES_IGNORE)
#define FIRST_INDEX 0

/* Whether this is the call that a Fortran wrapper is measuring already. */
HOT bool is_passed_on(enum call_id id)
{
    if (thread.passing != id + 1)
        return false;
    thread.passing = 0;
    return true;
}
