/* A rank's life from MPI_Init to MPI_Finalize, for all languages. */
#pragma once

#include "agents/probe/mpi/call.h"

/* What each wrapper calls. */
extern PRIVATE function *next[CALL_COUNT][BINDING_COUNT];

/* These go around MPI_Init or MPI_Init_thread; the second only if that succeeded. */
void life_beginning(void);
void life_begin(enum call_id id, const void *address);

/* These go around MPI_Finalize; the second only if the first returned true. */
bool life_ending(struct call *call, const void *address);
void life_end(struct call *call);
