/* Two ranks pass blocks of 24 KiB, and are slow in turns. A send above the eager limit waits for
 * its receive, so each rank waits out the other's slow steps. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { BLOCK = 3072, STEPS = 160, BURST = 8, ROUNDS = 200 };

static double work(double *block, int rounds)
{
    double sum = 0;
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < BLOCK; i++)
            sum += block[i] = sqrt(block[i] + i);
    return sum;
}

int main(int argc, char **argv)
{
    static double block[BLOCK];
    int rank;
    double sum = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < STEPS && rank < 2; step++) {
        int rounds = step / BURST % 2 == rank ? 4 * ROUNDS : ROUNDS / 8;
        if (rank == 1)
            MPI_Recv(block, BLOCK, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        sum += work(block, rounds);
        if (rank == 0)
            MPI_Send(block, BLOCK, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    }
    if (rank == 1)
        printf("%.6f\n", sum);
    return MPI_Finalize();
}
