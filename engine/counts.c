#include "engine/counts.h"

#include "agents/wire/counters.h"

/* Code that had less time than this in an event's turns is scaled as the code around it. */
static const double ENOUGH_SEEN = 0.05;

struct count_columns counts_columns(struct evidence *evidence, const char *event)
{
    char *count = xprintf(EVENT_PREFIX "%s", event), *seen = xprintf("%s" SEEN_SUFFIX, count);
    struct count_columns columns = {.count = evidence_column(evidence, count)};
    columns.seen = evidence_column(evidence, seen);
    char *lacked = xprintf("%s" LACKED_SUFFIX, count);
    columns.lacked = evidence_column(evidence, lacked);
    columns.countable = evidence_column(evidence, COUNTABLE_TIME);
    free(count);
    free(seen);
    free(lacked);
    return columns;
}

/* The counts of some nodes say nothing of those that lack the event. */
static double countable(const cell_list *cells, struct count_columns columns)
{
    return cell_of(cells, columns.countable)->value - cell_of(cells, columns.lacked)->value;
}

struct count counts_at(const cell_list *cells, const cell_list *around,
                       struct count_columns columns)
{
    double count = fmax(cell_of(cells, columns.count)->value, 0);
    if (!cell_of(around, columns.count)->present)
        return (struct count){NAN, 0};
    if (!cell_of(around, columns.seen)->present)
        return (struct count){count, 1};
    double seen = cell_of(cells, columns.seen)->value, all = countable(cells, columns);
    if (seen < ENOUGH_SEEN && all > 10 * ENOUGH_SEEN)
        return (struct count){NAN, 0}; /* it ran in other events' turns */
    const cell_list *basis = seen < ENOUGH_SEEN ? around : cells;
    double share = fmin(cell_of(basis, columns.seen)->value / countable(basis, columns), 1);
    return (struct count){round(count / share), share};
}
