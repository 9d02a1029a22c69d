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

/* Returns its seconds. */
__attribute__((noinline)) static double synchronise(void)
{
    double start = MPI_Wtime();
    CHECK(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS);
    return MPI_Wtime() - start;
}

/* Each rank prints its seconds at the two lines, and all between them. */
int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double often = 0, seldom = 0, start = MPI_Wtime();
    for (int step = 0; step < 40; step++) {
        evaluate(rank ? 0.002 : 0.017);
        often += synchronise(); // @often
        evaluate(rank ? 0.002 : 0.007);
        seldom += synchronise(); // @seldom
    }
    printf("%f %f %f\n", often, seldom, MPI_Wtime() - start - often - seldom);
    return MPI_Finalize();
}
