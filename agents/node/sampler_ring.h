/* The timer samples of one thread: a cpu-clock perf event and the ring that the kernel fills. */
#pragma once

#include "agents/node/sampler.h"

/* The time between samples. */
struct pace {
    double period;
    double since; /* when it was set */
};

/* Returns NULL and sets errno if the kernel refuses. */
struct ring *ring_create(int tid, double period);
void ring_destroy(struct ring *ring);

void ring_set_period(struct ring *ring, double period);

/* Whether the thread has ended, so that no further sample will come. */
bool ring_ended(const struct ring *ring);

/* Hands over the samples that the ring holds, and counts them and the lost ones in `usage`. */
void ring_drain(struct ring *ring, struct pace pace, struct usage *usage, sample_handler *handler,
                void *context);

/* Puts the errno of ring_create into words, with the remedy. Returns -1. */
int ring_explain(int number, struct error *error);
