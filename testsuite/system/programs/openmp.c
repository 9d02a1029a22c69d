/* OpenMP constructs whose results a search must not change. Each scenario prints its result. */
#include "testsuite/system/programs/common.h"

#include <omp.h>

static long fibonacci(int n)
{
    long a, b;
    if (n < 2)
        return n;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 12)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

static void tasks(void)
{
    long sum = 0, chain = 1, cells[100] = {0};
#pragma omp parallel num_threads(3)
#pragma omp single
    {
        sum = fibonacci(20);
        for (int i = 0; i < 50; i++) {
#pragma omp task depend(inout : chain) firstprivate(i)
            chain = chain * 3 % 1009 + i;
        }
#pragma omp taskloop grainsize(7)
        for (int i = 0; i < LENGTH(cells); i++)
            cells[i] = i;
#pragma omp taskgroup task_reduction(+ : sum)
        for (int i = 0; i < LENGTH(cells); i++) {
#pragma omp task in_reduction(+ : sum)
            sum += cells[i];
        }
    }
    printf("%ld %ld\n", sum, chain);
}

static void worksharing(void)
{
    long sum = 0, order = 0, shared = 0;
    long double atomic = 0;
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
#pragma omp parallel num_threads(3)
    {
#pragma omp for schedule(guided) reduction(+ : sum)
        for (unsigned long long i = 0; i < 100000; i++)
            sum += (long)i;
#pragma omp for ordered schedule(runtime)
        for (int i = 0; i < 200; i++) {
#pragma omp ordered
            order = (order * 31 + i) % 100003;
        }
        int own = 0;
#pragma omp single copyprivate(own)
        own = 7;
#pragma omp atomic
        atomic += own;
        omp_set_nest_lock(&lock);
        omp_set_nest_lock(&lock);
        shared++;
        omp_unset_nest_lock(&lock);
        omp_unset_nest_lock(&lock);
    }
#pragma omp parallel sections num_threads(2)
    {
        sum++;
#pragma omp section
        order++;
    }
    printf("%ld %ld %ld %.0Lf\n", sum, order, shared, atomic);
}

static void nested(void)
{
    int count = 0;
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
    {
        COMPUTE(0.02);
#pragma omp critical(counting)
        count++;
    }
    printf("%d\n", count);
}

static void one_long_region(void)
{
#pragma omp parallel num_threads(2)
    COMPUTE(0.8);
}

/* For Python, which loads this file as a library. */
int run_in_library(void);
int run_in_library(void)
{
    tasks();
    worksharing();
    return 0;
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct scenario all[] = {SCENARIO(tasks), SCENARIO(worksharing), SCENARIO(nested),
                                          SCENARIO(one_long_region)};
    chosen(all, LENGTH(all), argv)->run();
    return 0;
}
