/* Spends its time in the mathematics library, and waits inside a wrapper that two lines call. */
#include "testsuite/system/programs/common.h"

#include <math.h>
#include <mpi.h>

static volatile double sink = 1e9;

__attribute__((noinline)) static void evaluate(double seconds)
{
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        for (int i = 0; i < 1000; i++)
            sink = 1e9 + tgamma(sin(sink) + 3); // @mathematics
}

__attribute__((noinline)) static void synchronise(void)
{
    CHECK(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 40; step++) {
        evaluate(rank ? 0.002 : 0.017);
        synchronise(); // @often
        evaluate(rank ? 0.002 : 0.007);
        synchronise(); // @seldom
    }
    return MPI_Finalize();
}
