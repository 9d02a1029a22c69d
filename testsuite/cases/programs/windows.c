// Of two ranks with a window, one keeps the other waiting in the way that the style names.
#include "planted.h"

static MPI_Win window;
static MPI_Group other;
static const double edge = 1;

NOINLINE static void assemble(void)
{
    COMPUTE_FOR(EXTRA); // @cause
}

NOINLINE static void close_epoch(void)
{
    if (burdened(0))
        assemble();
    MPI_Put(&edge, 1, MPI_DOUBLE, 1 - rank, 0, 1, MPI_DOUBLE, window);
    watch_enter();
    MPI_Win_fence(0, window); // @fence
    watch_leave("fence @fence", 0);
}

// MPI may block in any of the calls of an epoch.
NOINLINE static void push_edge(void)
{
    double start = watch_now();
    MPI_Win_start(other, 0, window);                            // @access
    MPI_Put(&edge, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, window); // @access
    double waited = watch_now() - start;
    if (style_is("wait"))
        assemble();
    start = watch_now();
    MPI_Win_complete(window); // @access
    watch_claim("LatePost", "access", waited + watch_now() - start);
}

NOINLINE static void take_edge(void)
{
    MPI_Win_post(other, 0, window);
    if (style_is("wait") && !planted)
        assemble();
    double start = watch_now();
    MPI_Win_wait(window); // @wait
    watch_claim("EarlyWait", "wait", watch_now() - start);
}

static void pass_edge(void)
{
    if (style_is("post") && burdened(1))
        assemble();
    if (rank == 0)
        push_edge();
    else
        take_edge();
}

// Rank 1 asks for the lock on rank 0's window a moment after rank 0 has got it.
NOINLINE static void update_counter(void)
{
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    if (rank == 0 && !planted)
        MPI_Win_unlock(0, window);
    watch_enter();
    MPI_Barrier(MPI_COMM_WORLD);
    watch_leave("barrier", 0);
    if (rank == 1) {
        double start = watch_now();
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);             // @lock
        MPI_Put(&edge, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window); // @lock
        MPI_Win_unlock(0, window);                                  // @lock
        watch_claim("WindowLockContention", "lock", watch_now() - start);
    } else if (planted) {
        assemble();
        MPI_Win_unlock(0, window);
    }
    watch_enter();
    MPI_Barrier(MPI_COMM_WORLD);
    watch_leave("barrier", 0);
    if (!planted)
        assemble();
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    void *memory;
    MPI_Group world;
    MPI_Win_allocate(64, sizeof edge, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, (int[]){1 - rank}, &other);
    if (style_is("fence"))
        MPI_Win_fence(0, window);
    for (int step = 0; step < STEPS; step++) {
        COMPUTE_FOR(USUAL);
        if (style_is("fence"))
            close_epoch();
        else if (style_is("lock"))
            update_counter();
        else
            pass_edge();
    }
    MPI_Win_free(&window);
    return finish();
}
