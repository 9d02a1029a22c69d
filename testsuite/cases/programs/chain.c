// Frames go down a pipeline of ranks. All wait for the one before, but only rank 0 is slow.
#include "planted.h"

static int frame;

NOINLINE static void capture_frame(void)
{
    SLEEP_FOR(EXTRA); // @cause
}

static void pass_on(void)
{
    watch_enter();
    MPI_Send(&frame, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    watch_leave("send", rank + 1);
}

NOINLINE static void relay(void)
{
    watch_enter();
    MPI_Recv(&frame, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @relay
    watch_leave("recv @relay", rank - 1);
    pass_on();
}

NOINLINE static void display(void)
{
    watch_enter();
    MPI_Recv(&frame, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @display
    watch_leave("recv @display", rank - 1);
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    for (int step = 0; step < STEPS; step++) {
        SLEEP_FOR(USUAL);
        if (burdened(0))
            capture_frame();
        if (rank == 0)
            pass_on();
        else if (rank < ranks - 1)
            relay();
        else
            display();
    }
    return finish();
}
