/* A program for the MPI of strange_mpi.h. */
#include "common.h"
#include "strange_mpi.h"

int main(int argc, char **argv)
{
    int rank = -1;
    CHECK(MPI_Init(&argc, &argv) == 0);
    CHECK(MPI_Comm_rank(STRANGE_WORLD, &rank) == 0);
    COMPUTE(0.3);
    double time = MPI_Wtime(), sum = 0;
    CHECK(MPI_Allreduce(&time, &sum, 1, STRANGE_DOUBLE, STRANGE_SUM, STRANGE_WORLD) == 0);
    printf("rank %d has %g\n", rank, sum);
    return MPI_Finalize();
}
