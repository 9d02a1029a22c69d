// Of two ranks, one comes late to the collective operation that the style names.
#include "planted.h"

static double mine[2], ours[2];

NOINLINE static void assemble(void)
{
    COMPUTE_FOR(EXTRA); // @cause
}

static void synchronise(void)
{
    MPI_Barrier(MPI_COMM_WORLD); // @barrier
    watch_leave("barrier @barrier", 0);
}

static void sum_residuals(void)
{
    MPI_Allreduce(MPI_IN_PLACE, ours, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); // @allreduce
    watch_leave("all @allreduce", 0);
}

static void transpose(void)
{
    MPI_Alltoall(mine, 1, MPI_DOUBLE, ours, 1, MPI_DOUBLE, MPI_COMM_WORLD); // @alltoall
    watch_leave("all @alltoall", 0);
}

static void overlap_sum(void)
{
    MPI_Request request;
    MPI_Iallreduce(mine, ours, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    watch_leave("all start", 0);
    COMPUTE_FOR(USUAL);
    watch_enter();
    MPI_Wait(&request, MPI_STATUS_IGNORE); // @iallreduce
    watch_leave("all done @iallreduce", 0);
}

static void announce(void)
{
    MPI_Bcast(ours, 2, MPI_DOUBLE, 1, MPI_COMM_WORLD); // @bcast
    watch_leave("from-root @bcast", 1);
}

static void sum_energy(void)
{
    MPI_Reduce(mine, ours, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD); // @reduce
    watch_leave("to-root @reduce", 0);
}

static void number_cells(void)
{
    MPI_Scan(mine, ours, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); // @scan
    watch_leave("scan @scan", 0);
}

static const struct operation {
    const char *style;
    void (*perform)(void);
    int late_rank;
} operations[] = {
    {"barrier", synchronise, 0}, {"allreduce", sum_residuals, 1},
    {"alltoall", transpose, 0},  {"iallreduce", overlap_sum, 1},
    {"bcast", announce, 1},      {"reduce", sum_energy, 1},
    {"scan", number_cells, 0},   {NULL, NULL, 0},
};

int main(int argc, char **argv)
{
    begin(argc, argv);
    const struct operation *operation = operations;
    while (!style_is(operation->style))
        if (!(++operation)->style)
            errx(2, "no style '%s'", style);
    for (int step = 0; step < STEPS; step++) {
        COMPUTE_FOR(USUAL);
        if (burdened(operation->late_rank))
            assemble();
        watch_enter();
        operation->perform();
    }
    return finish();
}
