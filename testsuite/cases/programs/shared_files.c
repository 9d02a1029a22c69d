// With the style "serial", rank 0 writes for both ranks; with "collective", it is late for a
// collective write.
#include "planted.h"

#include <fcntl.h>
#include <unistd.h>

static char block[1 << 19];

NOINLINE static void write_snapshot(int file)
{
    double start = watch_now();
    for (double end = start + (planted ? EXTRA : EXTRA / 2); watch_now() < end;)
        if (pwrite(file, block, sizeof block, 0) < 0) // @write
            err(1, "cannot write the snapshot");
    watch_claim("SerialIo", "write", planted ? watch_now() - start : 0);
}

NOINLINE static void compress(void)
{
    COMPUTE_FOR(EXTRA); // @cause
}

// The ranks' pieces alternate, so that MPI has to bring them together.
NOINLINE static void write_together(MPI_File file)
{
    watch_enter();
    MPI_File_write_at_all(file, 0, block, 8192, MPI_BYTE, MPI_STATUS_IGNORE); // @together
    watch_leave("file @together", 0);
}

static void write_in_turn(void)
{
    int file = open(rank ? "snapshot.1" : "snapshot.0", O_WRONLY | O_CREAT, 0600);
    for (int step = 0; step < STEPS; step++) {
        COMPUTE_FOR(USUAL);
        if (burdened(0))
            write_snapshot(file);
        watch_enter();
        MPI_Barrier(MPI_COMM_WORLD);
        watch_leave("barrier", 0);
    }
}

static void write_collectively(void)
{
    MPI_File file;
    MPI_Datatype pieces;
    MPI_Type_vector(8, 1024, 2048, MPI_BYTE, &pieces);
    MPI_Type_commit(&pieces);
    MPI_File_open(MPI_COMM_WORLD, "field", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 1024L * rank, MPI_BYTE, pieces, "native", MPI_INFO_NULL);
    for (int step = 0; step < STEPS; step++) {
        COMPUTE_FOR(USUAL);
        if (burdened(0))
            compress();
        write_together(file);
    }
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    if (style_is("serial"))
        write_in_turn();
    else
        write_collectively();
    return finish();
}
