// Rank 0 sends a block, computes a checksum and sends that. Rank 1 asks for the checksum first,
// although it could work on the block meanwhile, as the twin does.
#include "planted.h"

enum { BLOCK = 1, CHECKSUM = 2 };
static double data;

NOINLINE static void make_checksum(void)
{
    COMPUTE_FOR(EXTRA); // @cause
}

static void produce(void)
{
    watch_enter();
    MPI_Send(&data, 1, MPI_DOUBLE, 1, BLOCK, MPI_COMM_WORLD);
    watch_leave("send #block", 1);
    make_checksum();
    watch_enter();
    MPI_Send(&data, 1, MPI_DOUBLE, 1, CHECKSUM, MPI_COMM_WORLD);
    watch_leave("send #checksum", 1);
}

NOINLINE static void take_checksum(void)
{
    watch_enter();
    MPI_Recv(&data, 1, MPI_DOUBLE, 0, CHECKSUM, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @wait
    watch_leave("recv #checksum @wait", 0);
}

static void consume(void)
{
    if (planted)
        take_checksum();
    watch_enter();
    MPI_Recv(&data, 1, MPI_DOUBLE, 0, BLOCK, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    watch_leave("recv #block", 0);
    if (!planted) {
        COMPUTE_FOR(EXTRA);
        take_checksum();
    }
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    for (int step = 0; step < STEPS; step++) {
        COMPUTE_FOR(USUAL);
        (rank == 0 ? produce : consume)();
    }
    return finish();
}
