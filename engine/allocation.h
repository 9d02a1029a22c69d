/* What a job was given, and how much of that it has used. */
#pragma once

#include "engine/model.h"

/* Unknown figures are NaN. Those of use are the most at one time, but for `seconds`. */
struct allocation {
    double cpus, threads_per_core, nodes;
    double memory, node_memory; /* memory is that of one node */
    bool timed_out;
    const char *unseen; /* why its use is not known, or NULL */
    struct use {
        double cores, nodes, tasks, seconds, memory;
    } used;
};

/* It lives as long as the model. */
const struct allocation *allocation_of(struct model *model);
