/* Counts one perf event in each working thread of a process, and samples where it happens. */
#pragma once

#include "agents/node/profile.h"
#include "agents/node/sampler_ring.h"

struct tap_listener {
    void (*sample)(void *context, struct sighted where, double count);
    /* What a thread has counted since the last drain; may be NULL. */
    void (*count)(void *context, int tid, struct ring_reading growth);
    void *context;
};

struct tap *tap_create(struct perf_event_attr event, unsigned hertz);
void tap_destroy(struct tap *tap);

/* Whether the event is being sampled in that thread. */
bool tap_covers(const struct tap *tap, int tid);

/* Gives the thread up for good, with what has not been drained. */
void tap_drop(struct tap *tap, int tid);

/* Hands over what has come, and starts on threads that are new. Returns 0, or the errno with which
 * the kernel has refused one. */
int tap_drain(struct tap *tap, struct agent *agent, struct process *process,
              const struct tap_listener *listener);
