/* Finds the sets of CPUs to which more threads are bound than fit. */
#pragma once

#include "agents/node/topology.h"
#include "base/vec.h"

struct crowd {
    int threads, cpus, cores;
};

/* A set of CPUs to which working threads are bound. */
struct binding_set {
    hwloc_bitmap_t cpus;
    int own;               /* threads with exactly this binding */
    struct crowd confined; /* with those bound to a part of it */
    struct crowd tightest; /* among the sets that include this one */
};

/* A zeroed one is empty. */
struct crowding {
    VEC(struct binding_set) sets;
    struct crowd node;
};

/* Returns the index of the thread's set. */
size_t crowding_add(struct crowding *crowding, hwloc_const_bitmap_t cpus);

/* Fills in the crowds, once all threads are there. */
void crowding_judge(struct crowding *crowding, hwloc_topology_t topology);

/* A lack of CPUs weighs more than any lack of cores. */
bool crowd_is_tighter(struct crowd a, struct crowd b);

void crowding_free(struct crowding *crowding);
