// Rank 0 writes a summary after the last communication, while the other rank has finished.
#include "planted.h"

NOINLINE static void summarise(void)
{
    COMPUTE_FOR(STEPS * EXTRA); // @cause
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    COMPUTE_FOR(STEPS * USUAL);
    watch_enter();
    MPI_Barrier(MPI_COMM_WORLD);
    watch_leave("barrier", 0);
    if (burdened(0))
        summarise();
    watch_enter();
    MPI_Finalize(); // @wait
    watch_leave("finalize @wait", 0);
    return say_done();
}
