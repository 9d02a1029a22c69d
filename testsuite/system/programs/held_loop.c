/* One rank or thread runs a loop for which the lab has much to fetch, while the other waits. The
 * program prints that wait. */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 16 << 20, ROUNDS = 3 };

static int next[SIZE];

__attribute__((noinline)) static long gather(void)
{
    long sum = 0;
    for (int i = 0; i < ROUNDS * SIZE; i++)
        sum += next[next[next[i % SIZE]]];
    return sum;
}

int main(int argc, char **argv)
{
    int rank, size;
    double arrivals[2] = {0};
    long sum = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (long i = 0; i < SIZE; i++)
        next[i] = (int)((i * 1031 + rank) % SIZE);
    MPI_Barrier(MPI_COMM_WORLD);
#pragma omp parallel num_threads(3 - size)
    {
        if (rank + omp_get_thread_num() == 0)
            sum = gather();
        arrivals[rank + omp_get_thread_num()] = omp_get_wtime();
    }
    MPI_Allreduce(MPI_IN_PLACE, arrivals, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%f %ld\n", arrivals[0] - arrivals[1], sum);
    MPI_Finalize();
    return 0;
}
