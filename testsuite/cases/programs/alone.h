// What all planted programs share, with or without MPI. Each is started as
// `PROGRAM planted|twin [STYLE]`.
#ifndef ALONE_H
#define ALONE_H

#include "stopwatch.h"

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

// Most programs take STEPS steps. In each, all work for USUAL seconds, and one for EXTRA more.
enum { STEPS = 50 };
#define EXTRA (0.0143 * strength)
#define USUAL (0.0173 - EXTRA)

static int rank;
static bool planted;
static double strength;
static const char *style = "";
static __thread volatile double result;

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

static inline void read_arguments(int argc, char **argv)
{
    if (argc < 2 || (strcmp(argv[1], "planted") != 0 && strcmp(argv[1], "twin") != 0))
        errx(2, "usage: %s planted|twin [STYLE]", argv[0]);
    planted = strcmp(argv[1], "planted") == 0;
    strength = watch_strength();
    if (argc > 2)
        style = argv[2];
}

static inline void begin_alone(int argc, char **argv)
{
    read_arguments(argc, argv);
    watch_open(0);
}

static inline bool style_is(const char *name)
{
    return strcmp(style, name) == 0;
}

static inline int say_done(void)
{
    if (rank == 0)
        puts("done");
    return 0;
}

#endif
