/* The volumes between the ranks, for METIS: an undirected graph without loops, whose vertices count
 * from 1 and whose weights are positive and have a sum that fits 32 bits. */
#include "report/report.h"

#include <inttypes.h>

static const double MOST_WEIGHT = 0x1p29;

struct edge {
    int from, to;
    double bytes;
};

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    return a->from != b->from ? (a->from > b->from) - (a->from < b->from)
                              : (a->to > b->to) - (a->to < b->to);
}

void statistics_metis(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    (void)options;
    VEC(struct edge) edges = {0};
    int ranks = snapshot->run.ranks;
    double all = 0, unit = 1;
    VEC_EACH (pair, snapshot->messages) {
        if (pair->from == pair->to || pair->to < 0 || pair->to >= ranks || pair->from >= ranks)
            continue;
        VEC_PUSH(edges, (struct edge){pair->from, pair->to, (double)pair->bytes});
        VEC_PUSH(edges, (struct edge){pair->to, pair->from, (double)pair->bytes});
        all += (double)pair->bytes;
    }
    VEC_SORT(edges, compare_edges);
    size_t count = 0;
    VEC_EACH (edge, edges) {
        if (count && compare_edges(edge, &edges.items[count - 1]) == 0)
            edges.items[count - 1].bytes += edge->bytes;
        else
            edges.items[count++] = *edge;
    }
    while (all / unit > MOST_WEIGHT)
        unit *= 2;
    fprintf(out,
            "%% Vertex n is rank n - 1. A weight is the volume in both directions, in units of "
            "%.0f B.\n%d %zu 001\n",
            unit, ranks, count / 2);
    size_t next = 0;
    for (int rank = 0; rank < ranks; rank++) {
        for (size_t first = next; next < count && edges.items[next].from == rank; next++) {
            int64_t weight = (int64_t)(edges.items[next].bytes / unit);
            fprintf(out, "%s%d %" PRId64, next > first ? " " : "", edges.items[next].to + 1,
                    weight > 0 ? weight : 1);
        }
        fputc('\n', out);
    }
    VEC_FREE(edges);
}
