/* Cuts a graph into parts of exact sizes. It needs METIS. */
#pragma once

#include "base/graph.h"

/* Takes each vertex's part, in rising order, and changes them so that the parts keep their sizes
 * and the edges between them weigh less, if it can. */
void partition_improve(const struct graph *graph, int *parts);
