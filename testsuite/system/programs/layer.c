/* A site's PMPI layer. One function returns through its own frame, one jumps on, and one calls its
 * twin from a helper. Rank 0 prints what it saw. */
#include <mpi.h>
#include <stdio.h>

static int barriers, broadcasts, sums;

int MPI_Barrier(MPI_Comm comm)
{
    int result = PMPI_Barrier(comm);
    barriers++;
    return result;
}

int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    broadcasts++;
    return PMPI_Bcast(data, count, type, root, comm);
}

__attribute__((noinline)) static int sum(const void *own, void *all, int count, MPI_Datatype type,
                                         MPI_Op op, MPI_Comm comm)
{
    return PMPI_Allreduce(own, all, count, type, op, comm) == MPI_SUCCESS;
}

int MPI_Allreduce(const void *own, void *all, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm)
{
    int done = sum(own, all, count, type, op, comm);
    sums += done;
    return done ? MPI_SUCCESS : MPI_ERR_OTHER;
}

int MPI_Init(int *count, char ***arguments)
{
    int result = PMPI_Init(count, arguments);
    barriers = 0;
    return result;
}

int MPI_Finalize(void)
{
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        printf("the layer saw %d %d %d\n", barriers, broadcasts, sums);
    return PMPI_Finalize();
}
