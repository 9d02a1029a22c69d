// What the planted programs with MPI share.
#ifndef PLANTED_H
#define PLANTED_H

#include "alone.h"

#include <mpi.h>

static int ranks;

static inline void join_world(void)
{
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    watch_open(rank);
}

static inline void begin(int argc, char **argv)
{
    read_arguments(argc, argv);
    MPI_Init(&argc, &argv);
    join_world();
}

static inline void begin_hybrid(int argc, char **argv)
{
    read_arguments(argc, argv);
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    join_world();
}

// Whether this rank does the extra work. In the twin all do, so that none is late.
static inline bool burdened(int late_rank)
{
    return !planted || rank == late_rank;
}

static inline int finish(void)
{
    watch_enter();
    MPI_Finalize();
    watch_leave("finalize", 0);
    return say_done();
}

#endif
