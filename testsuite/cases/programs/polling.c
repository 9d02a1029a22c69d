// Rank 1 tests in a tight loop for a message that rank 0 sends late. The twin fails thousands of
// tests too, but works between them.
#include "planted.h"

static double answer;

NOINLINE static void find_answer(void)
{
    COMPUTE_FOR(EXTRA); // @cause
}

NOINLINE static void await_answer(void)
{
    MPI_Request request;
    watch_enter();
    MPI_Irecv(&answer, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
    watch_leave("recv start", 0);
    watch_enter();
    for (int arrived = 0; !arrived;) {
        MPI_Test(&request, &arrived, MPI_STATUS_IGNORE); // @wait
        if (!arrived && !planted) {
            watch_leave("poll @wait", 0);
            COMPUTE_FOR(200e-6);
            watch_enter();
        }
    }
    watch_leave("poll recv done @wait", 0);
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    for (int step = 0; step < STEPS; step++) {
        COMPUTE_FOR(USUAL);
        if (rank == 0) {
            find_answer();
            watch_enter();
            MPI_Send(&answer, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
            watch_leave("send", 1);
        } else {
            await_answer();
        }
    }
    return finish();
}
