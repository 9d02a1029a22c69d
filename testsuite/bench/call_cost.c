/* What a tool adds to a call: call_cost SECONDS MOST_PAIRS, on two ranks.
 *
 * Blocks of MPI_ calls, which the tool sees, alternate with blocks of PMPI_ calls, which it does
 * not. The median difference between neighbouring blocks cancels the machine's noise. Each
 * operation runs for SECONDS or MOST_PAIRS pairs of blocks, and prints its name and nanoseconds. */
#include "testsuite/bench/median.h"
#include "testsuite/system/programs/common.h"

#include <mpi.h>

enum { BLOCK = 500 };

struct interface {
    __typeof__(MPI_Send) *send;
    __typeof__(MPI_Recv) *receive;
    __typeof__(MPI_Allreduce) *allreduce;
    __typeof__(MPI_Iprobe) *iprobe;
};

static const struct interface seen = {MPI_Send, MPI_Recv, MPI_Allreduce, MPI_Iprobe};
static const struct interface unseen = {PMPI_Send, PMPI_Recv, PMPI_Allreduce, PMPI_Iprobe};

typedef void operation(const struct interface *mpi);

static int rank;

static void round_trip(const struct interface *mpi)
{
    double value = 1;
    if (rank == 0)
        mpi->send(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    mpi->receive(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        mpi->send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
}

static void allreduce(const struct interface *mpi)
{
    double value = 1, sum;
    mpi->allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void iprobe(const struct interface *mpi)
{
    int found;
    mpi->iprobe(1 - rank, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static double nanoseconds_each(operation *operate, const struct interface *mpi)
{
    PMPI_Barrier(MPI_COMM_WORLD);
    double start = seconds_on(CLOCK_MONOTONIC);
    for (int i = 0; i < BLOCK; i++)
        operate(mpi);
    return (seconds_on(CLOCK_MONOTONIC) - start) * 1e9 / BLOCK;
}

static void measure(const char *name, operation *operate, double seconds, size_t most_pairs)
{
    double *differences = calloc(most_pairs, sizeof *differences);
    CHECK(differences != NULL);
    double deadline = seconds_on(CLOCK_MONOTONIC) + seconds;
    size_t pairs = 0;
    for (int more = 1; more && pairs < most_pairs; pairs++) {
        int seen_first = (int)(pairs % 2);
        double first = nanoseconds_each(operate, seen_first ? &seen : &unseen);
        double second = nanoseconds_each(operate, seen_first ? &unseen : &seen);
        differences[pairs] = seen_first ? first - second : second - first;
        more = seconds_on(CLOCK_MONOTONIC) < deadline;
        PMPI_Bcast(&more, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }

    if (rank == 0)
        printf("%s %.1f\n", name, median_of(differences, pairs));
    free(differences);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    double seconds = strtod(argv[1], NULL);
    size_t most_pairs = strtoul(argv[2], NULL, 10);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    measure("round_trip", round_trip, seconds, most_pairs);
    measure("allreduce", allreduce, seconds, most_pairs);
    measure("iprobe", iprobe, seconds, most_pairs);
    long peak = peak_memory(), largest = 0;
    PMPI_Reduce(&peak, &largest, 1, MPI_LONG, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("peak_kib %ld\n", largest);
    return MPI_Finalize();
}
