/* Four ranks, dealt out to two nodes in turn. Rank 1 comes late to a broadcast from rank 0, and
 * rank 3 prints the share of the rounds in which it got the data only after that. */
#include "testsuite/system/programs/common.h"

#include <mpi.h>
#include <unistd.h>

enum { ROUNDS = 5, DELAY_MS = 200 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, data = 0, held = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(&data, 1, MPI_INT, 0, MPI_COMM_WORLD); /* makes the connections */
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 1)
            usleep(1000 * DELAY_MS);
        double start = MPI_Wtime();
        MPI_Bcast(&data, 1, MPI_INT, 0, MPI_COMM_WORLD);
        held += MPI_Wtime() - start > 0.5e-3 * DELAY_MS;
    }
    if (rank == 3)
        printf("held %g\n", (double)held / ROUNDS);
    return MPI_Finalize();
}
