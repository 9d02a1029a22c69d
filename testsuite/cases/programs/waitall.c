// Rank 0 waits in one call for four messages that rank 1 sends one by one. The wait is that for the
// last; the sum of the four would be 2.5 times as long. The compiler is free to inline everything.
#include "planted.h"

enum { FACES = 4 };
static double faces[FACES][8];

static void pack_face(void)
{
    COMPUTE_FOR(EXTRA / FACES); // @cause
}

static void send_face(int face)
{
    watch_enter();
    MPI_Send(faces[face], 8, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    watch_leave("send", 0);
}

static void gather_faces(void)
{
    MPI_Request requests[FACES];
    for (int face = 0; face < FACES; face++) {
        watch_enter();
        MPI_Irecv(faces[face], 8, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, &requests[face]);
        watch_leave("recv start", 1);
    }
    watch_enter();
    MPI_Waitall(FACES, requests, MPI_STATUSES_IGNORE); // @wait
    watch_leave("recv done @wait", 1);
    for (int face = 1; face < FACES; face++)
        watch_also("recv done @wait", 1);
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    for (int step = 0; step < STEPS; step++) {
        COMPUTE_FOR(USUAL);
        for (int face = 0; face < FACES; face++) {
            if (burdened(1))
                pack_face();
            if (rank == 1)
                send_face(face);
        }
        if (rank == 0)
            gather_faces();
    }
    return finish();
}
