// Two threads with three problems at once. The style has a digit for the size of each: uneven work
// in a region, a critical section that both want, and work outside the regions.
#include "alone.h"

#include <omp.h>

enum { ROUNDS = 30 };

static double extra(int problem)
{
    return 0.0051 * (style[problem] - '0');
}

NOINLINE static void refine(void)
{
    COMPUTE_FOR(extra(0)); // @refine
}

NOINLINE static void sweep(void)
{
    double ends[2];
#pragma omp parallel num_threads(2) // @sweep
    {
        COMPUTE_FOR(0.002);
        if (omp_get_thread_num() == 1)
            refine();
        ends[omp_get_thread_num()] = watch_now();
    }
    watch_claim("ThreadImbalance", "sweep",
                ends[0] > ends[1] ? ends[0] - ends[1] : ends[1] - ends[0]);
}

NOINLINE static void merge(void)
{
    COMPUTE_FOR(extra(1)); // @merge
}

// The thread that gets in first has other work while the second merges, so both end together.
NOINLINE static void gather(void)
{
    int entered = 0;
    double ends[2];
#pragma omp parallel num_threads(2)
    {
        bool first;
        double start = watch_now();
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
    watch_claim("ThreadImbalance", "gather",
                ends[0] > ends[1] ? ends[0] - ends[1] : ends[1] - ends[0]);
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
