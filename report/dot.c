/* The volumes between the ranks, for Graphviz. */
#include "base/units.h"
#include "report/report.h"

#include <inttypes.h>
#include <math.h>

static const double WIDEST = 5;

void statistics_dot(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    (void)options;
    double most = 1;
    VEC_EACH (pair, snapshot->messages)
        most = fmax(most, (double)pair->bytes);
    fprintf(out, "digraph run_%" PRId64 " {\n    node [shape=circle];\n", snapshot->run.id);
    for (int rank = 0; rank < snapshot->run.ranks; rank++)
        fprintf(out, "    %d;\n", rank);
    VEC_EACH (pair, snapshot->messages)
        fprintf(out,
                "    %d -> %d [label=\"%s\", penwidth=%.2f, messages=%" PRId64 ", bytes=%" PRId64
                "];\n",
                pair->from, pair->to, units_bytes((double)pair->bytes).text,
                1 + (WIDEST - 1) * (double)pair->bytes / most, pair->count, pair->bytes);
    fputs("}\n", out);
}
