// Ranks, or with the style "threads" two threads, compute for a fixed CPU time in each step. What
// they lose is the rest of their time; how they are started decides how much that is.
#include "planted.h"

static double cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

NOINLINE static double compute(void)
{
    double start = cpu_time();
    while (cpu_time() < start + 0.01 * strength)
        for (int round = 0; round < 5000; round++)
            result = result * 0.999 + 1;
    return cpu_time() - start;
}

int main(int argc, char **argv)
{
    begin_hybrid(argc, argv);
    int threads = style_is("threads") ? 2 : 1;
    double start = watch_now(), worked = 0, sum = 0;
    for (int step = 0; step < STEPS / strength; step++) {
#pragma omp parallel num_threads(threads) reduction(+ : worked)
        worked += compute();
        watch_enter();
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        watch_leave("all", 0);
    }
    watch_claim(style_is("ranks") ? "Oversubscription" : "BadPinning", "crowded",
                threads * (watch_now() - start) - worked);
    return finish();
}
