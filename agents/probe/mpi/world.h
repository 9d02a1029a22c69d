/* What keeps MPI alive in a process: MPI_Init, or any number of sessions. The caller holds the
 * rank's lock. */
#pragma once

#include "agents/probe/mpi/abi.h"

/* Before the first session is opened, without the lock. */
void world_meet_sessions(void);

/* `session` is NULL for MPI_Init and MPI_Finalize. False if the library has no sessions, or if
 * this is open already, as when one binding has passed the call on to another. */
bool world_opened(const session_handle *session);

/* Returns whether anything is still open. */
bool world_closed(const session_handle *session);

/* The group of all processes that were launched together; the caller frees it. Only while something
 * is open. */
MPI_Group world_group(void);
