// Two ranks swap a tile of pixels column by column. The twin swaps it whole.
#include "planted.h"

enum { ROWS = 900, COLUMNS = 100, TILES = 1000 };
static char ours[ROWS][COLUMNS], theirs[ROWS][COLUMNS];

NOINLINE static void swap(void *out, void *in, int count, MPI_Datatype type)
{
    int peer = 1 - rank;
    MPI_Status status;
    watch_enter();
    MPI_Sendrecv(out, count, type, peer, 0, in, count, type, peer, 0, // @swap
                 MPI_COMM_WORLD, &status);
    watch_leave("send recv @swap", peer);
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    MPI_Datatype column_type;
    MPI_Type_vector(ROWS, 1, COLUMNS, MPI_CHAR, &column_type);
    MPI_Type_commit(&column_type);
    for (int tile = 0; tile < TILES; tile++) {
        COMPUTE_FOR(400e-6);
        if (planted) {
            for (int column = 0; column < COLUMNS * strength; column++)
                swap(&ours[0][column], &theirs[0][column], 1, column_type);
        } else {
            swap(ours, theirs, sizeof ours, MPI_CHAR);
            watch_bytes(sizeof ours);
        }
    }
    MPI_Type_free(&column_type);
    return finish();
}
