/* workers THREADS SECONDS [ROUNDS]: so many threads share the seconds of CPU time, anew in each
 * round, while the main thread waits. Without any, it works itself. Prints the CPU time. */
#include "testsuite/system/programs/common.h"

#include <pthread.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { MOST_THREADS = 512 };

static double share;

__attribute__((noinline)) static void *work(void *unused)
{
    COMPUTE(share);
    return unused;
}

int main(int argc, char **argv)
{
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
#endif
    int count = atoi(argv[1]), rounds = argc > 3 ? atoi(argv[3]) : 1;
    CHECK(count <= MOST_THREADS);
    share = atof(argv[2]) / rounds / (count ? count : 1);
    pthread_t threads[MOST_THREADS];
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < count; i++)
            CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
        for (int i = 0; i < count; i++)
            pthread_join(threads[i], NULL);
    }
    if (!count)
        work(NULL);
    printf("cpu %.3f\n", seconds_on(CLOCK_PROCESS_CPUTIME_ID));
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
