/* Summaries of a few numbers. */
#pragma once

#include <stddef.h>

struct interval {
    double mean, low, high;
};

/* Student's two-sided interval for the mean. With fewer than two values it has no bounds. */
struct interval statistics_interval(const double *values, size_t count, double confidence);

/* NaN for no values. */
double statistics_median(const double *values, size_t count);
