/* A rank's life, for all languages: it lasts while MPI_Init or a session keeps MPI alive. */
#pragma once

#include "agents/probe/mpi/abi.h"
#include "agents/probe/mpi/call.h"

/* What each wrapper calls. */
extern PRIVATE function *next[CALL_COUNT][BINDING_COUNT];

/* In these, `session` is NULL for MPI_Init, MPI_Init_thread and MPI_Finalize. */

/* These go around a call that initialises. The first returns when that was entered. */
uint64_t life_beginning(void);
void life_begin(enum call_id id, const void *address, uint64_t enter, bool succeeded,
                const session_handle *session);

/* These go around one that finalises; the second only if the first returned true. */
bool life_ending(struct call *call, enum call_id id, const void *address);
void life_end(struct call *call, const session_handle *session);
