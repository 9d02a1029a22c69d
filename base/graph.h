/* An undirected graph with weights, and without loops. */
#pragma once

#include "base/vec.h"

#include <stdint.h>

struct graph_edge {
    int from, to;
    double weight;
};

struct graph {
    int vertices;
    VEC(struct graph_edge) edges; /* each in both directions */
    size_t *starts;               /* where each vertex's begin, and the last one's end */
    double unit;                  /* in which the weights have a sum that fits 32 bits */
};

void graph_add(struct graph *graph, int a, int b, double weight);

/* Sums up the edges between the same vertices, and sets `starts` and `unit`. */
void graph_settle(struct graph *graph);
void graph_free(struct graph *graph);

/* The weight in that unit, and at least 1, as METIS needs it. */
int32_t graph_units(const struct graph *graph, const struct graph_edge *edge);
