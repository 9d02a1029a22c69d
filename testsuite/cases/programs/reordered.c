// Three ranks use a communicator in which their order is reversed. Its rank 0, which is the
// world's rank 2, is late with a broadcast, or with a message to the world's rank 0.
#include "planted.h"

static MPI_Comm reversed;
static int setting;

NOINLINE static void poll_instrument(void)
{
    SLEEP_FOR(EXTRA); // @cause
}

NOINLINE static void share_setting(void)
{
    watch_enter();
    MPI_Bcast(&setting, 1, MPI_INT, 0, reversed); // @bcast
    watch_leave("from-root @bcast", 2);
}

NOINLINE static void pass_setting(void)
{
    watch_enter();
    if (rank == 2) {
        MPI_Send(&setting, 1, MPI_INT, 2, 0, reversed);
        watch_leave("send", 0);
    } else if (rank == 0) {
        MPI_Recv(&setting, 1, MPI_INT, 0, 0, reversed, MPI_STATUS_IGNORE); // @recv
        watch_leave("recv @recv", 2);
    } else if (planted) {
        SLEEP_FOR(EXTRA);
    }
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    watch_enter();
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    watch_leave("all", 0);
    for (int step = 0; step < STEPS; step++) {
        SLEEP_FOR(USUAL);
        if (burdened(2))
            poll_instrument();
        (style_is("bcast") ? share_setting : pass_setting)();
    }
    MPI_Comm_free(&reversed);
    return finish();
}
