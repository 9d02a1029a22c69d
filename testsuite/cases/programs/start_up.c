// Rank 1 waits once, at the very start, for the input. A flood of quick calls follows.
#include "planted.h"

NOINLINE static void parse_input(void)
{
    COMPUTE_FOR(0.7 * strength); // @cause
}

NOINLINE static void share_input(void)
{
    int input = 0;
    watch_enter();
    MPI_Bcast(&input, 1, MPI_INT, 0, MPI_COMM_WORLD); // @wait
    watch_leave("from-root @wait", 0);
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    if (burdened(0))
        parse_input();
    share_input();
    watch_enter();
    for (int step = 0, largest; step < 500000; step++)
        MPI_Allreduce(&step, &largest, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    watch_leave("flood", 0);
    return finish();
}
