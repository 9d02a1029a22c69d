// What the planted programs share. Each is started as `PROGRAM planted|twin [STYLE]`.
#ifndef PLANTED_H
#define PLANTED_H

#include "stopwatch.h"

#include <err.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

// Most programs take STEPS steps. In each, all ranks work for USUAL seconds, and one for EXTRA
// more.
enum { STEPS = 50 };
#define USUAL 0.003
#define EXTRA 0.0143

static int rank, ranks;
static bool planted;
static const char *style = "";
static volatile double result;

// These are macros so that the time belongs to the function and the line that use them.
#define COMPUTE_FOR(seconds)                                                                       \
    for (double end = watch_now() + (seconds), x = result; watch_now() < end; result = x)          \
        for (int round = 0; round < 1000; round++)                                                 \
    x = x * 0.999 + 1.0

#define SLEEP_FOR(seconds)                                                                         \
    do {                                                                                           \
        struct timespec pause = {0, (long)((seconds)*1e9)};                                        \
        if (nanosleep(&pause, NULL) != 0)                                                          \
            err(1, "nanosleep");                                                                   \
    } while (0)

static inline void begin(int argc, char **argv)
{
    if (argc < 2 || (strcmp(argv[1], "planted") != 0 && strcmp(argv[1], "twin") != 0))
        errx(2, "usage: %s planted|twin [STYLE]", argv[0]);
    planted = strcmp(argv[1], "planted") == 0;
    if (argc > 2)
        style = argv[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    watch_open(rank);
}

static inline bool style_is(const char *name)
{
    return strcmp(style, name) == 0;
}

// Whether this rank does the extra work. In the twin all do, so that none is late.
static inline bool burdened(int late_rank)
{
    return !planted || rank == late_rank;
}

static inline int say_done(void)
{
    if (rank == 0)
        puts("done");
    return 0;
}

static inline int finish(void)
{
    watch_enter();
    MPI_Finalize();
    watch_leave("finalize", 0);
    return say_done();
}

#endif
