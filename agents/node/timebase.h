/* Converts between the probes' ticks, this node's monotonic clock and the engine's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct timebase {
    struct anchor {
        uint64_t ticks;
        double time;
    } first, latest;
    double tick;     /* in seconds */
    double read;     /* the seconds that it takes to read the ticks */
    double offset;   /* the engine's clock less ours */
    double error;    /* of that offset, when it was measured */
    double measured; /* then; 0 if never */
};

void timebase_start(struct timebase *timebase);
/* Follows the monotonic clock, which the kernel may slew. */
void timebase_update(struct timebase *timebase);

double timebase_time(const struct timebase *timebase, uint64_t ticks);
uint64_t timebase_ticks(const struct timebase *timebase, double time);

/* Takes in a round trip: a ping left at `sent`, and the engine answered at `engine` by its
 * clock. */
void timebase_align(struct timebase *timebase, double sent, double engine, double received);

/* How far our idea of the engine's clock may be off at that time. */
double timebase_error(const struct timebase *timebase, double time);
