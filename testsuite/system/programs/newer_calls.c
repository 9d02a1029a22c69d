/* Rank 1 waits for rank 0 through calls of MPI 4, and prints for how long: newer_calls SCENARIO. */
#include "common.h"

#include <mpi.h>

/* The linter may see the header of an MPI without these calls. */
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5

enum { STEPS = 25, PARTS = 4, EACH = 3, ALL = PARTS * EACH };

static int rank, out[ALL], in[ALL];
static double waited;

#ifdef MPICH_NAME
#define LARGE(function) function##_c
#else
#define LARGE(function) function
#endif

#define TIMED(call)                                                                                \
    do {                                                                                           \
        double start = seconds_on(CLOCK_MONOTONIC);                                                \
        call;                                                                                      \
        waited += seconds_on(CLOCK_MONOTONIC) - start;                                             \
    } while (0)

__attribute__((noinline)) static void extra_work(void)
{
    if (rank == 0)
        COMPUTE(0.025);
}

static MPI_Comm open_session(MPI_Session *session)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, session);
    MPI_Group_from_session_pset(*session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(comm, &rank);
    return comm;
}

static void pass_messages(MPI_Comm comm)
{
    MPI_Status status;
    for (int step = 0; step < STEPS; step++) {
        extra_work();
        if (rank == 0)
            MPI_Send(out, ALL, MPI_INT, 1, 0, comm);
        else
            TIMED(MPI_Recv(in, ALL, MPI_INT, 0, 0, comm, &status)); // @session @outlasting
    }
}

static void session(void)
{
    MPI_Session only;
    MPI_Comm comm = open_session(&only);
    pass_messages(comm);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&only);
}

/* A session that begins after MPI_Init is used after MPI_Finalize. */
static void outlasting(void)
{
    MPI_Session later;
    MPI_Init(NULL, NULL);
    MPI_Comm comm = open_session(&later);
    MPI_Finalize();
    pass_messages(comm);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&later);
}

static void begin(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

/* The ranks start two operations in opposite orders. Rank 0 is late only for the sum. */
static void persistent(void)
{
    MPI_Request sum, news;
    int word = 0;
    begin();
    MPI_Allreduce_init(out, in, EACH, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &sum);
    MPI_Bcast_init(&word, 1, MPI_INT, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &news);
    for (int step = 0; step < STEPS; step++) {
        out[0] = step;
        MPI_Start(rank == 0 ? &news : &sum);
        extra_work();
        MPI_Start(rank == 0 ? &sum : &news);
        TIMED(MPI_Wait(&sum, MPI_STATUS_IGNORE)); // @persistent
        MPI_Wait(&news, MPI_STATUS_IGNORE);
        CHECK(in[0] == 2 * step);
    }
    MPI_Request_free(&sum);
    MPI_Request_free(&news);
    MPI_Finalize();
}

/* Only the last partition is late. */
static void pass_partitions(int polls)
{
    MPI_Request request;
    begin();
    if (rank == 0)
        MPI_Psend_init(out, PARTS, EACH, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(in, PARTS, EACH, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int step = 0; step < STEPS; step++) {
        int arrived = !polls || rank == 0;
        out[0] = step;
        MPI_Start(&request);
        if (rank == 0) {
            MPI_Pready_range(0, 1, request);
            MPI_Pready_list(1, (int[]){2}, request);
            extra_work();
            MPI_Pready(3, request);
        }
        TIMED(while (!arrived) MPI_Parrived(request, 3, &arrived)); // @polled
        TIMED(MPI_Wait(&request, MPI_STATUS_IGNORE));               // @partitioned
        CHECK(rank == 0 || in[0] == step);
    }
    MPI_Request_free(&request);
    MPI_Finalize();
}

static void partitioned(void)
{
    pass_partitions(0);
}

static void polled(void)
{
    pass_partitions(1);
}

/* Plain messages on the same channel must keep their numbers. */
static void exchange(void)
{
    MPI_Request request;
    begin();
    for (int step = 0; step < STEPS; step++) {
        int other = 1 - rank;
        extra_work();
        if (step % 3 == 0)
            MPI_Isendrecv(out, ALL, MPI_INT, other, 7, in, ALL, MPI_INT, other, 7, MPI_COMM_WORLD,
                          &request);
        else if (step % 3 == 1)
            MPI_Isendrecv_replace(in, ALL, MPI_INT, other, 7, other, 7, MPI_COMM_WORLD, &request);
        else
            LARGE(MPI_Isendrecv)
        (out, ALL, MPI_INT, other, 7, in, ALL, MPI_INT, other, 7, MPI_COMM_WORLD, &request);
        TIMED(MPI_Wait(&request, MPI_STATUS_IGNORE)); // @exchange
        MPI_Sendrecv(out, 0, MPI_INT, other, 7, in, 0, MPI_INT, other, 7, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    static const struct scenario all[] = {SCENARIO(session),    SCENARIO(outlasting),
                                          SCENARIO(persistent), SCENARIO(partitioned),
                                          SCENARIO(polled),     SCENARIO(exchange)};
    (void)argc;
    chosen(all, LENGTH(all), argv)->run();
    if (rank == 1)
        printf("waited %f\n", waited);
    return 0;
}

#endif
