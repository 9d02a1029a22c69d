/* An MPI for one rank that no tool knows. Its handles are small integers, so wrappers that were
 * built for another MPI crash on them. */
#pragma once

enum { STRANGE_WORLD = 91, STRANGE_DOUBLE = 92, STRANGE_SUM = 93 };

int MPI_Init(int *argc, char ***argv);
int MPI_Comm_rank(int comm, int *rank);
int MPI_Allreduce(const void *in, void *out, int count, int type, int operation, int comm);
double MPI_Wtime(void);
int MPI_Finalize(void);
