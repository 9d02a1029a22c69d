/* Rank 1 waits for rank 0's work at several places. Runs for the seconds in its argument, or until
 * there is a file "stop". Rank 1 prints its wait on standard error. */
#include "tally.h"

#include <unistd.h>

static double waited;

__attribute__((noinline)) static void heavy_work(void)
{
    COMPUTE(0.001);
}

/* A macro, so that each use is a call site with a line of its own. */
#define HAND_OVER(value)                                                                           \
    do {                                                                                           \
        if (rank == 0) {                                                                           \
            heavy_work();                                                                          \
            MPI_Send(&(value), 1, MPI_INT, 1, 0, WORLD);                                           \
            tally(1, 1);                                                                           \
        } else {                                                                                   \
            waited -= seconds_on(CLOCK_MONOTONIC);                                                 \
            MPI_Recv(&(value), 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);                        \
            waited += seconds_on(CLOCK_MONOTONIC);                                                 \
        }                                                                                          \
    } while (0)

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    begin(MPI_THREAD_SINGLE);
    double deadline = MPI_Wtime() + strtod(argv[1], NULL);
    for (int more = 1; more;) {
        HAND_OVER(more);
        HAND_OVER(more);
        HAND_OVER(more);
        HAND_OVER(more);
        HAND_OVER(more);
        HAND_OVER(more);
        HAND_OVER(more);
        if (rank == 0)
            more = MPI_Wtime() < deadline && access("stop", F_OK) != 0;
        HAND_OVER(more);
    }
    if (rank == 1)
        fprintf(stderr, "waited %f\n", waited);
    return end();
}
