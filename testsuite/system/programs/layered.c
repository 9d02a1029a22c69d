/* Rank 1 waits at a barrier for rank 0, and prints for how long. With UNSEEN, that is a call
 * which no tool can see. */
#include "common.h"

#include <mpi.h>

enum { STEPS = 20 };

__attribute__((noinline)) static void extra_work(void)
{
    COMPUTE(0.025);
}

int main(int argc, char **argv)
{
    int rank, word = 0, sum;
    double waited = 0;
    MPI_Init(&argc, &argv); // @MPI_Init
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < STEPS; step++) {
        if (rank == 0)
            extra_work();
        double start = seconds_on(CLOCK_MONOTONIC);
#ifdef UNSEEN
        PMPI_Barrier(MPI_COMM_WORLD); // @unseen
#else
        MPI_Barrier(MPI_COMM_WORLD); // @MPI_Barrier
#endif
        waited += seconds_on(CLOCK_MONOTONIC) - start;
        MPI_Bcast(&word, 1, MPI_INT, 0, MPI_COMM_WORLD);                 // @MPI_Bcast
        MPI_Allreduce(&word, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // @MPI_Allreduce
        MPI_Barrier(MPI_COMM_WORLD);                                     // @MPI_Barrier
    }
    if (rank == 1)
        fprintf(stderr, "waited %f\n", waited);
    MPI_Finalize(); // @MPI_Finalize
    return 0;
}
