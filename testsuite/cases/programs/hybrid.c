// Rank 1 has two threads. With the style "funnel" both are idle while it waits for rank 0, which
// sleeps so that two cores are enough; with "uneven" one of them has more to do.
#include "planted.h"

#include <math.h>
#include <omp.h>

NOINLINE static void refine(void)
{
    COMPUTE_FOR(EXTRA); // @cause
}

NOINLINE static void sweep(void)
{
    double ends[2];
#pragma omp parallel num_threads(2) // @sweep
    {
        COMPUTE_FOR(USUAL);
        if (!planted || (style_is("uneven") && omp_get_thread_num() == 1))
            refine();
        ends[omp_get_thread_num()] = watch_now();
    }
    watch_claim("ThreadImbalance", "sweep", fabs(ends[0] - ends[1]));
}

NOINLINE static void receive_halo(void)
{
    double halo, start = watch_now();
    watch_enter();
    MPI_Recv(&halo, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @recv
    watch_leave("recv @recv", 0);
    watch_claim("IdleThreadsInMpi", "recv", watch_now() - start);
}

int main(int argc, char **argv)
{
    begin_hybrid(argc, argv);
    for (int step = 0; step < STEPS; step++) {
        if (rank == 0) {
            SLEEP_FOR(USUAL + EXTRA);
            watch_enter();
            MPI_Send(&strength, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
            watch_leave("send", 1);
        } else {
            sweep();
            receive_halo();
        }
    }
    return finish();
}
