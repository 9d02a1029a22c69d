// Rank 1 posts its receive late, and rank 0 cannot finish a send that is synchronous, or too large
// to be buffered.
#include "planted.h"

enum { SIZE = 100000 };
static char field[SIZE];

NOINLINE static void update_tables(void)
{
    COMPUTE_FOR(EXTRA); // @cause
}

NOINLINE static void send_field(void)
{
    watch_enter();
    MPI_Send(field, SIZE, MPI_CHAR, 1, 0, MPI_COMM_WORLD); // @send
    watch_leave("send @send", 1);
    watch_bytes(SIZE);
}

NOINLINE static void send_flag(void)
{
    MPI_Request request;
    watch_enter();
    MPI_Issend(field, 1, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
    watch_leave("send start", 1);
    watch_enter();
    MPI_Wait(&request, MPI_STATUS_IGNORE); // @wait
    watch_leave("send done @wait", 1);
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    for (int step = 0; step < STEPS; step++) {
        COMPUTE_FOR(USUAL);
        if (burdened(1))
            update_tables();
        if (rank == 0) {
            (style_is("synchronous") ? send_flag : send_field)();
        } else {
            watch_enter();
            MPI_Recv(field, SIZE, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            watch_leave("recv", 0);
        }
    }
    return finish();
}
