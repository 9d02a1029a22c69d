// Workers ask rank 0 for tasks, which take it longer to prepare than them to do. In the twin the
// workers do the preparing.
#include "planted.h"

#define PREPARING 0.00715

static int task;

NOINLINE static void prepare_task(void)
{
    SLEEP_FOR(PREPARING); // @cause
}

static void serve(void)
{
    MPI_Status status;
    watch_enter();
    MPI_Recv(&task, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
    watch_leave("recv", status.MPI_SOURCE);
    if (planted)
        prepare_task();
    watch_enter();
    MPI_Send(&task, 1, MPI_INT, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
    watch_leave("send", status.MPI_SOURCE);
}

NOINLINE static void fetch_task(void)
{
    watch_enter();
    MPI_Send(&task, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    watch_leave("send", 0);
    watch_enter();
    MPI_Recv(&task, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @wait
    watch_leave("recv @wait", 0);
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    if (rank == 0) {
        for (int request = 0; request < STEPS * (ranks - 1); request++)
            serve();
        return finish();
    }
    for (int step = 0; step < STEPS; step++) {
        fetch_task();
        if (!planted)
            prepare_task();
        SLEEP_FOR(3 * PREPARING - 0.01845 * strength);
    }
    return finish();
}
