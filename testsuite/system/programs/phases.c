/* Three phases, of which only the middle one waits at a barrier. They end at the moments given, on
 * the monotonic clock. With a fourth argument, MPI_Pcontrol leaves the other two out. Rank 1 prints
 * its calls of the barrier and its seconds there. */
#include "common.h"

#include <mpi.h>

static int rank;

static int goes_on(double end)
{
    int go = seconds_on(CLOCK_MONOTONIC) < end;
    MPI_Bcast(&go, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return go;
}

__attribute__((noinline)) static void outside(double end)
{
    for (int token = 0; goes_on(end);) {
        if (rank == 0) {
            COMPUTE(0.01);
            MPI_Send(&token, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(&token, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
}

__attribute__((noinline)) static void inside(double end)
{
    int calls = 0;
    double waited = 0;
    for (; goes_on(end); calls++) {
        if (rank == 0)
            COMPUTE(0.01);
        double start = seconds_on(CLOCK_MONOTONIC);
        MPI_Barrier(MPI_COMM_WORLD);
        waited += seconds_on(CLOCK_MONOTONIC) - start;
    }
    if (rank == 1)
        printf("%d %f\n", calls, waited);
}

int main(int argc, char **argv)
{
    CHECK(argc > 3);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int phase = 1; phase <= 3; phase++) {
        if (argc > 4)
            CHECK(MPI_Pcontrol(phase == 2) == MPI_SUCCESS);
        (phase == 2 ? inside : outside)(strtod(argv[phase], NULL));
    }
    MPI_Finalize();
    return 0;
}
