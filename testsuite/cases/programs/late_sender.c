// Rank 0 refines its mesh before it sends, and rank 1 waits for the message in one of many ways.
#include "planted.h"

static double halo[16];
static MPI_Request persistent;

NOINLINE static void refine_mesh(void)
{
    COMPUTE_FOR(EXTRA); // @cause
}

NOINLINE static void send_halo(void)
{
    watch_enter();
    MPI_Send(halo, 16, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD);
    watch_leave("send", 1);
}

NOINLINE static void receive_halo(int source, int tag)
{
    watch_enter();
    MPI_Recv(halo, 16, MPI_DOUBLE, source, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @recv
    watch_leave("recv @recv", 0);
}

NOINLINE static void probe_halo(void)
{
    MPI_Status status;
    watch_enter();
    MPI_Probe(0, MPI_ANY_TAG, MPI_COMM_WORLD, &status); // @probe
    watch_leave("probe @probe", 0);
    receive_halo(status.MPI_SOURCE, status.MPI_TAG);
}

NOINLINE static void restart_halo(void)
{
    watch_enter();
    MPI_Start(&persistent);
    watch_leave(rank == 0 ? "send start" : "recv start", 1 - rank);
    watch_enter();
    MPI_Wait(&persistent, MPI_STATUS_IGNORE); // @persistent
    watch_leave(rank == 0 ? "send done @persistent" : "recv done @persistent", 1 - rank);
}

static void pass_halo(void)
{
    if (style_is("persistent"))
        restart_halo();
    else if (rank == 0)
        send_halo();
    else if (style_is("probe"))
        probe_halo();
    else if (style_is("wildcards"))
        receive_halo(MPI_ANY_SOURCE, MPI_ANY_TAG);
    else
        receive_halo(0, 7);
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    if (rank == 0)
        MPI_Send_init(halo, 16, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD, &persistent);
    else
        MPI_Recv_init(halo, 16, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD, &persistent);
    for (int step = 0; step < STEPS; step++) {
        COMPUTE_FOR(USUAL);
        if (burdened(0))
            refine_mesh();
        pass_halo();
    }
    MPI_Request_free(&persistent);
    return finish();
}
