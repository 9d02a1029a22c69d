#include "strange_mpi.h"

#include "common.h"

int MPI_Init(int *argc, char ***argv)
{
    return *argc > 0 && *argv ? 0 : 1;
}

int MPI_Comm_rank(int comm, int *rank)
{
    *rank = 0;
    return comm != STRANGE_WORLD;
}

int MPI_Allreduce(const void *in, void *out, int count, int type, int operation, int comm)
{
    memcpy(out, in, (size_t)count * sizeof(double));
    return type != STRANGE_DOUBLE || operation != STRANGE_SUM || comm != STRANGE_WORLD;
}

double MPI_Wtime(void)
{
    return 12.5;
}

int MPI_Finalize(void)
{
    return 0;
}

#define PROFILING_NAME(name) extern __typeof__(name) P##name __attribute__((alias(#name)))
PROFILING_NAME(MPI_Init);
PROFILING_NAME(MPI_Comm_rank);
PROFILING_NAME(MPI_Allreduce);
PROFILING_NAME(MPI_Wtime);
PROFILING_NAME(MPI_Finalize);
