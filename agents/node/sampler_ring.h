/* The samples of one thread: a perf event and the ring that the kernel fills. */
#pragma once

#include "agents/node/sampler.h"
#include <linux/perf_event.h>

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

/* A ring that has had to shrink gets a longer one. Costs nothing if nothing changes. */
void ring_set_period(struct sample_ring *ring, double period);

/* Where descriptors are running out, a new timer gives up its own, and keeps its period for good.
 */
void ring_spare_descriptor(struct sample_ring *ring);

/* The CPU time that a timer has covered. */
double ring_seconds(const struct sample_ring *ring);

/* Whether its memory has gone to another ring, so that no further sample will come. */
bool ring_is_evicted(const struct sample_ring *ring);

/* Whether the thread is known to have ended, or the ring is evicted. */
bool ring_ended(const struct sample_ring *ring);

/* Hands over the samples that the ring holds, and counts them and the lost ones in `usage`. */
void ring_drain(struct sample_ring *ring, struct usage *usage, sample_handler *handler,
                void *context);

/* Puts the errno of ring_create into words, with the remedy. Returns -1. */
int ring_explain(int number, struct error *error);
