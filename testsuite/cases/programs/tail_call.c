// The wait is in a function that jumps to MPI_Barrier, and so has left the stack.
#include "planted.h"

NOINLINE static void sort_cells(void)
{
    COMPUTE_FOR(EXTRA); // @cause
}

NOINLINE static void synchronise(void)
{
    MPI_Barrier(MPI_COMM_WORLD); // @wait
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    for (int step = 0; step < STEPS; step++) {
        COMPUTE_FOR(USUAL);
        if (burdened(1))
            sort_cells();
        watch_enter();
        synchronise(); // @caller
        watch_leave("barrier @wait", 0);
    }
    return finish();
}
