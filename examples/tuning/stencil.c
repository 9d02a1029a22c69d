/* Exchanges the faces of a grid of X by Y by Z cubes, one to each rank: stencil X Y Z. The cubes
 * are dealt out to the ranks in a shuffled order, so neighbours seldom share a node until `sounder
 * map` places them. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { FACE = 1024, STEPS = 5, MOST_RANKS = 4096 };

static void shuffle(int *owners, int count)
{
    unsigned state = 1;
    for (int i = 0; i < count; i++) {
        state = state * 1664525U + 1013904223U;
        int other = (int)(state >> 8) % (i + 1);
        owners[i] = owners[other];
        owners[other] = i;
    }
}

int main(int argc, char **argv)
{
    static int owners[MOST_RANKS];
    static double out[FACE], in[FACE];
    int rank, ranks, sides[3] = {0}, cube = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; argc == 4 && i < 3; i++)
        sides[i] = (int)strtol(argv[i + 1], NULL, 10);
    if (sides[0] < 1 || sides[1] < 1 || sides[2] < 1 || sides[0] * sides[1] * sides[2] != ranks ||
        ranks > MOST_RANKS) {
        fputs("give three sides whose product is the number of ranks\n", stderr);
        MPI_Finalize();
        return 2;
    }
    shuffle(owners, ranks);
    while (owners[cube] != rank)
        cube++;
    for (int step = 0; step < STEPS; step++) {
        for (int axis = 0, stride = 1; axis < 3; stride *= sides[axis++]) {
            int at = cube / stride % sides[axis];
            int low = at > 0 ? owners[cube - stride] : MPI_PROC_NULL;
            int high = at + 1 < sides[axis] ? owners[cube + stride] : MPI_PROC_NULL;
            MPI_Sendrecv(out, FACE, MPI_DOUBLE, high, 0, in, FACE, MPI_DOUBLE, low, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Sendrecv(out, FACE, MPI_DOUBLE, low, 1, in, FACE, MPI_DOUBLE, high, 1,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    return MPI_Finalize();
}
