#include "base/statistics.h"

#include "base/alloc.h"

#include <math.h>

/* P(|T| < sqrt(freedom) tan(angle)), which is a finite series for whole degrees of freedom. */
static double central_probability(double angle, size_t freedom)
{
    double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;
    for (size_t k = freedom % 2; k + 2 <= freedom; k += 2) {
        sum += term;
        term *= cosine * cosine * (double)(k + 1) / (double)(k + 2);
    }
    return freedom % 2 ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
}

static double critical_value(double confidence, size_t freedom)
{
    double low = 0, high = M_PI_2;
    for (int i = 0; i < 40; i++) {
        double middle = (low + high) / 2;
        *(central_probability(middle, freedom) < confidence ? &low : &high) = middle;
    }
    return sqrt((double)freedom) * tan(low);
}

struct interval statistics_interval(const double *values, size_t count, double confidence)
{
    double mean = 0, squares = 0, n = (double)count;
    for (size_t i = 0; i < count; i++)
        mean += values[i] / n;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    double half =
        count < 2 ? INFINITY : critical_value(confidence, count - 1) * sqrt(squares / (n - 1) / n);
    return (struct interval){mean, mean - half, mean + half};
}

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double statistics_median(const double *values, size_t count)
{
    if (!count)
        return NAN;
    double *sorted = xcalloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = values[i];
    qsort(sorted, count, sizeof *sorted, compare_numbers);
    double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    free(sorted);
    return median;
}
