/* What differs between Open MPI and MPICH beyond the standard's names. These files are compiled
 * once for each. */
#pragma once

#include "agents/probe/mpi/imports.h"
#include "agents/probe/probe.h"

/* A handle of any kind, which is an address or an integer, as a key of a map. */
#define HANDLE_KEY(handle) ((uint64_t)(handle))

/* status_bytes reads private fields, as MPI_Get_count would cost as much as all the rest of a
 * wrapper. They are checked when the rank begins. */

#ifdef OPEN_MPI

/* MPI_Session, which an older mpi.h lacks. */
typedef struct ompi_instance_t *session_handle;

HOT uint64_t status_bytes(const MPI_Status *status)
{
    return status->_ucount;
}

HOT int error_class(int code)
{
    return code;
}

HOT bool request_is_built_in(uint64_t key)
{
    (void)key;
    return false;
}

#else

typedef int session_handle;

HOT uint64_t status_bytes(const MPI_Status *status)
{
    return (uint64_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 |
           (uint32_t)status->count_lo;
}

HOT int error_class(int code)
{
    return code & 0x7f;
}

/* Operations that are complete at once share a few handles, which the top two bits mark. */
HOT bool request_is_built_in(uint64_t key)
{
    return (uint32_t)key >> 30 == 1;
}

#endif
