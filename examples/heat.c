// Heat spreads along a plate whose left end is burning. Each rank owns an equal strip of columns,
// which looks fair, but only burning cells need the costly chemistry.
//
//   mpicc -O2 -g heat.c -lm -o heat
//   sounder search -- mpirun -np 2 ./heat
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { HEIGHT = 256, WIDTH = 256, STEPS = 600, BURNING_COLUMNS = 64, SUBSTEPS = 12 };
static const double IGNITION = 600;

// Columns 0 and WIDTH + 1 are copies of the neighbours' edges.
static double heat[WIDTH + 2][HEIGHT], next[WIDTH + 2][HEIGHT];

static void exchange_edges(int left, int right)
{
    MPI_Request requests[4];
    MPI_Irecv(heat[0], HEIGHT, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(heat[WIDTH + 1], HEIGHT, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(heat[1], HEIGHT, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(heat[WIDTH], HEIGHT, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void diffuse(void)
{
    for (int x = 1; x <= WIDTH; x++)
        for (int y = 1; y < HEIGHT - 1; y++)
            next[x][y] = (heat[x - 1][y] + heat[x + 1][y] + heat[x][y - 1] + heat[x][y + 1]) / 4;
    memcpy(heat[1], next[1], WIDTH * sizeof heat[1]);
}

static void burn(void)
{
    for (int x = 1; x <= WIDTH; x++)
        for (int y = 0; y < HEIGHT; y++)
            for (int substep = 0; substep < SUBSTEPS && heat[x][y] > IGNITION; substep++)
                heat[x][y] += 0.01 * exp(-IGNITION / heat[x][y]);
}

static double strip_heat(void)
{
    double sum = 0;
    for (int x = 1; x <= WIDTH; x++)
        for (int y = 0; y < HEIGHT; y++)
            sum += heat[x][y];
    return sum;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    for (int x = 1; x <= WIDTH; x++)
        for (int y = 0; y < HEIGHT; y++)
            heat[x][y] = rank * WIDTH + x <= BURNING_COLUMNS ? 1500 : 300;

    for (int step = 0; step < STEPS; step++) {
        exchange_edges(rank > 0 ? rank - 1 : MPI_PROC_NULL,
                       rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL);
        diffuse();
        burn();
    }

    double strip = strip_heat(), total;
    MPI_Reduce(&strip, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("Mean temperature after %d steps: %.1f K\n", STEPS, total / ranks / WIDTH / HEIGHT);
    MPI_Finalize();
    return 0;
}
