#include "base/graph.h"

static const double MOST_WEIGHT = 0x1p30;

void graph_add(struct graph *graph, int a, int b, double weight)
{
    if (a == b || a < 0 || b < 0 || a >= graph->vertices || b >= graph->vertices)
        return;
    VEC_PUSH(graph->edges, (struct graph_edge){a, b, weight});
    VEC_PUSH(graph->edges, (struct graph_edge){b, a, weight});
}

static int compare_edges(const void *left, const void *right)
{
    const struct graph_edge *a = left, *b = right;
    return a->from != b->from ? (a->from > b->from) - (a->from < b->from)
                              : (a->to > b->to) - (a->to < b->to);
}

void graph_settle(struct graph *graph)
{
    size_t count = 0;
    double all = 0;
    graph->starts = xcalloc((size_t)graph->vertices + 1, sizeof *graph->starts);
    VEC_SORT(graph->edges, compare_edges);
    VEC_EACH (edge, graph->edges) {
        all += edge->weight;
        if (count && compare_edges(edge, &graph->edges.items[count - 1]) == 0) {
            graph->edges.items[count - 1].weight += edge->weight;
        } else {
            graph->starts[edge->from + 1]++;
            graph->edges.items[count++] = *edge;
        }
    }
    graph->edges.count = count;
    for (int i = 0; i < graph->vertices; i++)
        graph->starts[i + 1] += graph->starts[i];
    graph->unit = 1;
    while (all / graph->unit > MOST_WEIGHT)
        graph->unit *= 2;
}

void graph_free(struct graph *graph)
{
    VEC_FREE(graph->edges);
    free(graph->starts);
}

int32_t graph_units(const struct graph *graph, const struct graph_edge *edge)
{
    return edge->weight < graph->unit ? 1 : (int32_t)(edge->weight / graph->unit);
}
