/* A deferred target task, for which LLVM's runtime starts hidden helpers; then an uneven region. */
#include "common.h"

#include <omp.h>

double values[1000];

__attribute__((noinline)) static void extra_work(void)
{
    COMPUTE(0.02);
}

int main(void)
{
#pragma omp target teams distribute parallel for nowait map(tofrom : values)
    for (int i = 0; i < LENGTH(values); i++)
        values[i] = i;
#pragma omp taskwait
    double waited = 0;
    for (int step = 0; step < 20; step++) {
        double ends[2];
#pragma omp parallel num_threads(2) // @uneven
        {
            if (omp_get_thread_num() == 1)
                extra_work();
            ends[omp_get_thread_num()] = seconds_on(CLOCK_MONOTONIC);
        }
        waited += ends[1] - ends[0];
    }
    printf("waited %f\n", waited);
    return 0;
}
