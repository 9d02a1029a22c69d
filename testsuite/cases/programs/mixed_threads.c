// Two threads with three problems at once. The style has a digit for the size of each: uneven work
// in a region, a critical section that both want, and work outside the regions.
#include "alone.h"

#include <math.h>
#include <omp.h>

enum { ROUNDS = 30 };

static double extra(int problem)
{
    return 0.0051 * (style[problem] - '0');
}

// A thread that ends late because it was woken late had no more to do.
static void claim_imbalance(const char *marker, const double *starts, const double *ends)
{
    int late = ends[1] > ends[0];
    double wait = ends[late] - ends[!late], more = wait - (starts[late] - starts[!late]);
    watch_claim("ThreadImbalance", marker, fmax(fmin(wait, more), 0));
}

NOINLINE static void refine(void)
{
    COMPUTE_FOR(extra(0)); // @refine
}

NOINLINE static void sweep(void)
{
    double starts[2], ends[2];
#pragma omp parallel num_threads(2) // @sweep
    {
        starts[omp_get_thread_num()] = watch_now();
        COMPUTE_FOR(0.002);
        if (omp_get_thread_num() == 1)
            refine();
        ends[omp_get_thread_num()] = watch_now();
    }
    claim_imbalance("sweep", starts, ends);
}

NOINLINE static void merge(void)
{
    COMPUTE_FOR(extra(1)); // @merge
}

// The thread that gets in first has other work while the second merges, so both end together.
NOINLINE static void gather(void)
{
    int entered = 0;
    double starts[2], ends[2];
#pragma omp parallel num_threads(2)
    {
        bool first;
        double start = starts[omp_get_thread_num()] = watch_now();
#pragma omp critical // @critical
        {
            watch_claim("LockContention", "critical", watch_now() - start);
            first = !entered++;
            merge();
        }
        if (first)
            COMPUTE_FOR(extra(1));
        ends[omp_get_thread_num()] = watch_now();
    }
    claim_imbalance("gather", starts, ends);
}

NOINLINE static void renumber(void)
{
    double start = watch_now();
    COMPUTE_FOR(extra(2)); // @serial
    watch_claim("SerialSection", "serial", watch_now() - start);
}

int main(int argc, char **argv)
{
    begin_alone(argc, argv);
    for (int step = 0; step < ROUNDS; step++) {
        sweep();
        gather();
        renumber();
    }
    return say_done();
}
