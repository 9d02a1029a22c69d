// Two ranks spend their time moving data. With the style "large" they swap a whole array where the
// twin swaps its edge. With "uneven" rank 0 sends nearly all, where in the twin each sends half.
// With "scattered" a datatype picks single bytes, where the twin's are contiguous.
#include "planted.h"

enum { ARRAY = 16 << 20, EDGE = 4 << 10, PARTICLES = 240 << 10, SCATTERED = 80 << 10 };
static char ours[ARRAY], theirs[ARRAY];

NOINLINE static void swap(int bytes)
{
    int peer = 1 - rank;
    watch_enter();
    MPI_Sendrecv(ours, bytes, MPI_BYTE, peer, 0, theirs, ARRAY, MPI_BYTE, peer, 0, // @swap
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    watch_leave("send recv @swap", peer);
    watch_bytes(bytes);
}

static void swap_arrays(void)
{
    for (int step = 0; step < 200; step++) {
        COMPUTE_FOR(0.002);
        swap(planted ? (int)(ARRAY * strength) : EDGE);
    }
}

static void swap_particles(void)
{
    int uneven = rank == 0 ? PARTICLES - 2 * EDGE : 2 * EDGE;
    for (int step = 0; step < 30000 * strength; step++)
        swap(planted ? uneven : PARTICLES / 2);
    COMPUTE_FOR(0.5 * (1 - strength));
}

NOINLINE static void swap_edge(MPI_Datatype edge)
{
    int peer = 1 - rank;
    watch_enter();
    MPI_Sendrecv(ours, 1, edge, peer, 0, theirs, 1, edge, peer, 0, MPI_COMM_WORLD, // @edge
                 MPI_STATUS_IGNORE);
    watch_leave("send recv @edge", peer);
    watch_bytes(SCATTERED);
}

static void swap_edges(void)
{
    MPI_Datatype edge;
    MPI_Type_vector(SCATTERED, 1, planted ? 3 : 1, MPI_BYTE, &edge);
    MPI_Type_commit(&edge);
    for (int step = 0; step < 400; step++) {
        COMPUTE_FOR(0.002);
        for (int i = 0; i < 1 + strength * planted; i++)
            swap_edge(edge);
    }
}

int main(int argc, char **argv)
{
    memset(ours, 1, sizeof ours);
    memset(theirs, 1, sizeof theirs);
    begin(argc, argv);
    (style_is("large") ? swap_arrays : style_is("scattered") ? swap_edges : swap_particles)();
    return finish();
}
