/* The bounded timeline that every search keeps. Windows begin at ever longer intervals, at the same
 * moments for all ranks, and each ends as soon as one rank has filled its quota. */
#pragma once

#include <math.h>
#include <stddef.h>

enum { GLIMPSE_RANKS = 32, GLIMPSE_WINDOWS = 6 }; /* the first ranks, and the last windows */

/* Databases keep the first four. */
enum stint_kind {
    STINT_SAMPLE,
    STINT_REGION,
    STINT_CALL,
    STINT_WAIT,     /* of a thread, at a barrier or a lock */
    STINT_TRANSFER, /* a further one of the call before */
    STINT_CUT,      /* its window ends there */
};

/* Times are in seconds since the start of the command, or of the trace. */
static inline double glimpse_start(int window)
{
    return window ? ldexp(0.25, window) : 0;
}

static inline int glimpse_window(double time)
{
    return time >= glimpse_start(1) && time < 1e9 ? ilogb(time / 0.25) : 0;
}

/* Of calls, of samples, and of the threads' spells. */
static inline int glimpse_quota(size_t ranks)
{
    enum { ALL = 2000, LEAST = 150 };
    return ranks < 2 ? ALL : ranks > ALL / LEAST ? LEAST : ALL / (int)ranks;
}

/* What is left of a quota. A zeroed one has not been used. */
struct glimpse_budget {
    int window, used;
};

/* Moves on to the window of that time, and returns how much is left there. */
static inline int glimpse_left(struct glimpse_budget *budget, double time, size_t ranks)
{
    if (time >= glimpse_start(budget->window + 1))
        *budget = (struct glimpse_budget){glimpse_window(time), 0};
    return glimpse_quota(ranks) - budget->used;
}
