/* Rank 1 prepares a report, for which rank 0 waits. It uses only calls that EZTrace records. */
#include "common.h"

#include <mpi.h>

enum { ROUNDS = 40, REPORT_TAG = 7 };

__attribute__((noinline)) static void prepare_report(void)
{
    COMPUTE(0.025);
}

int main(int argc, char **argv)
{
    int rank;
    double report[64] = {0}, waited = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int round = 0; round < ROUNDS; round++) {
        if (rank == 1) {
            prepare_report();
            MPI_Send(report, LENGTH(report), MPI_DOUBLE, 0, REPORT_TAG, MPI_COMM_WORLD);
        } else if (rank == 0) {
            double start = seconds_on(CLOCK_MONOTONIC);
            MPI_Recv(report, LENGTH(report), MPI_DOUBLE, 1, REPORT_TAG, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
            waited += seconds_on(CLOCK_MONOTONIC) - start;
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("%f\n", waited);
    MPI_Finalize();
    return 0;
}
