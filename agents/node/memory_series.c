#include "agents/node/memory_series.h"

#include <math.h>
#include <stdlib.h>

enum { PARTS = 6 };

void series_add(struct memory_series *series, double time, struct memory_size size)
{
    if (series->count && time < series->points[series->count - 1].time + series->spacing)
        return;
    if (series->count == SERIES_POINTS) {
        series->count /= 2;
        for (size_t i = 0; i < series->count; i++)
            series->points[i] = series->points[2 * i];
        series->spacing = (time - series->points[0].time) / (double)series->count;
    }
    series->points[series->count].time = time;
    series->points[series->count++].size = size;
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The median part speaks for all, so neither one large allocation nor the clearing up at the end
 * counts. */
struct memory_trend series_trend(const struct memory_series *series)
{
    if (series->count < (size_t)2 * PARTS)
        return (struct memory_trend){0};
    size_t last = series->count - 1, first = last / 4;
    double growths[PARTS];
    for (size_t i = 0; i < PARTS; i++) {
        struct memory_size from = series->points[first + (last - first) * i / PARTS].size;
        struct memory_size to = series->points[first + (last - first) * (i + 1) / PARTS].size;
        growths[i] = fmin(to.touched - from.touched, to.mapped - from.mapped);
    }
    qsort(growths, PARTS, sizeof *growths, ascending);
    double median = fmax((growths[PARTS / 2 - 1] + growths[PARTS / 2]) / 2, 0), growing = 0;
    for (size_t i = 0; i < PARTS; i++)
        growing += growths[i] > median / 4;
    double net = series->points[first + (last - first) * (PARTS - 1) / PARTS].size.touched -
                 series->points[first].size.touched;
    return (struct memory_trend){net > 0 ? median * PARTS : 0,
                                 series->points[last].time - series->points[first].time,
                                 growing / PARTS};
}
