/* The volumes between the ranks, for METIS, whose vertices count from 1. */
#include "report/report.h"

#include "base/graph.h"

void statistics_metis(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    (void)options;
    struct graph graph = {.vertices = snapshot->run.ranks};
    VEC_EACH (pair, snapshot->messages)
        graph_add(&graph, pair->from, pair->to, (double)pair->bytes);
    graph_settle(&graph);
    fprintf(out,
            "%% Vertex n is rank n - 1. A weight is the volume in both directions, in units of "
            "%.0f B.\n%d %zu 001\n",
            graph.unit, graph.vertices, graph.edges.count / 2);
    for (int rank = 0; rank < graph.vertices; rank++) {
        for (size_t i = graph.starts[rank]; i < graph.starts[rank + 1]; i++)
            fprintf(out, "%s%d %d", i > graph.starts[rank] ? " " : "", graph.edges.items[i].to + 1,
                    graph_units(&graph, &graph.edges.items[i]));
        fputc('\n', out);
    }
    graph_free(&graph);
}
