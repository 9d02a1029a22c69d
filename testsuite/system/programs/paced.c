/* Ranks whose steps take known times. Most scenarios sleep, so that they need no core for each
 * rank. Each rank prints what it has lost by its own stopwatch. Usage: paced SCENARIO [STEPS
 * [FACTOR]] */
#include "common.h"

#include <mpi.h>

#define REST(seconds) nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * (seconds))}, NULL)
/* The assignment keeps each function apart from those like it, and its last call a call. */
#define WORK(name, how)                                                                            \
    __attribute__((noinline)) static void name(double seconds)                                     \
    {                                                                                              \
        how(seconds);                                                                              \
        last = __LINE__;                                                                           \
    }

static volatile int last;
static int rank, size;
static double factor, waited;

WORK(prepare, REST)
WORK(assemble, REST)
WORK(solve, REST)
WORK(forces, COMPUTE)
WORK(integrate, COMPUTE)

static void meet(void)
{
    double value = 1;
    waited -= seconds_on(CLOCK_MONOTONIC);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    waited += seconds_on(CLOCK_MONOTONIC);
}

/* Rank 0 sends late, unless the factor is 0. */
static void late_send(void)
{
    int value = 0;
    prepare(rank ? 0.02 : 0.017);
    if (!rank)
        assemble(0.04 * factor);
    waited -= seconds_on(CLOCK_MONOTONIC);
    if (rank)
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    waited += seconds_on(CLOCK_MONOTONIC);
    for (int to = 1; !rank && to < size; to++)
        MPI_Send(&value, 1, MPI_INT, to, 0, MPI_COMM_WORLD);
}

static void last_is_late(void)
{
    prepare(0.02);
    if (rank == size - 1)
        assemble(0.04 * factor);
    meet();
}

static void late_root(void)
{
    int value = 0;
    prepare(0.01);
    if (rank == 1)
        assemble(0.04);
    waited -= seconds_on(CLOCK_MONOTONIC);
    MPI_Bcast(&value, 1, MPI_INT, 1, MPI_COMM_WORLD);
    waited += seconds_on(CLOCK_MONOTONIC);
}

static void computing(void)
{
    forces(rank == 1 ? 0.01 * factor : 0.01);
    integrate(0.01);
    meet();
}

static void with_serial_part(void)
{
    solve(0.08 / size);
    if (!rank)
        assemble(0.02);
    meet();
}

static void two_phases(void)
{
    prepare(0.03);
    solve(0.02 * factor);
    meet();
}

int main(int argc, char **argv)
{
    static const struct scenario all[] = {SCENARIO(late_send),        SCENARIO(last_is_late),
                                          SCENARIO(late_root),        SCENARIO(computing),
                                          SCENARIO(with_serial_part), SCENARIO(two_phases)};
    const struct scenario *scenario = chosen(all, LENGTH(all), argv);
    long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 20;
    factor = argc > 3 ? strtod(argv[3], NULL) : 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (long step = 0; step < steps; step++)
        scenario->run();
    printf("waited %f\n", waited);
    MPI_Finalize();
    return 0;
}
