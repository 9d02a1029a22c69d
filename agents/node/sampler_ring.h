/* The samples of one thread: a perf event and the ring that the kernel fills. */
#pragma once

#include "agents/node/sampler.h"
#include <linux/perf_event.h>

/* The time between samples. */
struct pace {
    double period;
    double since; /* when it was set */
};

/* Returns NULL and sets errno if the kernel refuses. */
struct sample_ring *ring_create(int tid, double period, size_t stack);

/* Likewise, but for that event rather than the CPU clock. A sample weighs the events since the last
 * one.  */
struct sample_ring *ring_create_tap(int tid, struct perf_event_attr event, unsigned hertz);

/* The seconds are those of the thread on a CPU: all, and those in which the event had a counter. */
struct ring_reading {
    double count, enabled, running;
};

struct ring_reading ring_read_count(const struct sample_ring *ring);

void ring_destroy(struct sample_ring *ring);

void ring_set_period(struct sample_ring *ring, double period);

/* Whether the thread has ended, so that no further sample will come. */
bool ring_ended(const struct sample_ring *ring);

/* Hands over the samples that the ring holds, and counts them and the lost ones in `usage`. */
void ring_drain(struct sample_ring *ring, struct pace pace, struct usage *usage,
                sample_handler *handler, void *context);

/* Puts the errno of ring_create into words, with the remedy. Returns -1. */
int ring_explain(int number, struct error *error);
