// Two ranks with three problems at once. The style has a digit for the size of each: a late sender,
// a late rank at a barrier, and a late rank at a fence. The style "123 files" has needless flushes
// to the disk in place of the last.
#include "planted.h"

#include <fcntl.h>
#include <unistd.h>

enum { ROUNDS = 30 };

static double extra(int problem)
{
    return 0.0051 * (style[problem] - '0');
}

NOINLINE static void pack_halo(void)
{
    COMPUTE_FOR(extra(0)); // @pack
}

NOINLINE static void pass_halo(void)
{
    double halo = result;
    watch_enter();
    if (rank == 0) {
        MPI_Send(&halo, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        watch_leave("send", 1);
    } else {
        MPI_Recv(&halo, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @halo
        watch_leave("recv @halo", 0);
    }
}

NOINLINE static void sort_cells(void)
{
    COMPUTE_FOR(extra(1)); // @sort
}

NOINLINE static void synchronise(void)
{
    watch_enter();
    MPI_Barrier(MPI_COMM_WORLD); // @barrier
    watch_leave("barrier @barrier", 0);
}

NOINLINE static void fill_window(void)
{
    COMPUTE_FOR(extra(2)); // @fill
}

NOINLINE static void close_epoch(MPI_Win window)
{
    watch_enter();
    MPI_Win_fence(0, window); // @fence
    watch_leave("fence @fence", 0);
}

// Each rank flushes for half of the time that the problem is to cost.
NOINLINE static void write_journal(int journal)
{
    double end = watch_now() + extra(2) / 2, syncing = 0;
    while (watch_now() < end) {
        if (pwrite(journal, &end, sizeof end, 0) != sizeof end)
            err(1, "cannot write the journal");
        double start = watch_now();
        fdatasync(journal); // @sync
        syncing += watch_now() - start;
    }
    watch_claim("FrequentSync", "sync", syncing);
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    bool files = argc > 3;
    int journal = open(rank ? "journal.1" : "journal.0", O_WRONLY | O_CREAT, 0600);
    void *memory;
    MPI_Win window;
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    for (int step = 0; step < ROUNDS; step++) {
        COMPUTE_FOR(0.002);
        if (burdened(0))
            pack_halo();
        pass_halo();
        if (burdened(1))
            sort_cells();
        synchronise();
        if (!files && burdened(0))
            fill_window();
        if (!files)
            close_epoch(window);
        else if (planted)
            write_journal(journal);
    }
    MPI_Win_free(&window);
    close(journal);
    return finish();
}
