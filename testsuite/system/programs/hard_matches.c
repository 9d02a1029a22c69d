/* Waits that are easy to match wrongly. Each rank prints the seconds that it spent in the waiting
 * call. */
#include "tally.h"

#include <pthread.h>
#include <unistd.h>

enum { ROUNDS = 10, DELAY_US = 50000, TAGS = 1500 };

static int in[TAGS], out[15000];
static double waited;

#define TIMED(call) (waited -= MPI_Wtime(), (call), waited += MPI_Wtime())

static void send_one(int tag, MPI_Comm comm)
{
    MPI_Send(out, 1, MPI_INT, 1, tag, comm);
    tally(1, 1);
}

static void send_early_and_late(void)
{
    send_one(0, WORLD);
    usleep(DELAY_US);
    send_one(0, WORLD);
}

static void receive_behind_wildcard(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        if (rank == 0) {
            send_early_and_late();
            continue;
        }
        MPI_Request first;
        MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &first);
        TIMED(MPI_Recv(in + 1, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE));
        MPI_Wait(&first, MPI_STATUS_IGNORE);
    }
}

static void wildcards_in_reverse(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        if (rank == 0) {
            send_early_and_late();
            continue;
        }
        MPI_Request first, second;
        MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &first);
        MPI_Irecv(in + 1, 1, MPI_INT, i % 2 ? MPI_ANY_SOURCE : 0, 0, WORLD, &second);
        TIMED(MPI_Wait(&second, MPI_STATUS_IGNORE));
        MPI_Wait(&first, MPI_STATUS_IGNORE);
    }
}

static void wait_plainly(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        if (rank == 0) {
            usleep(DELAY_US);
            send_one(0, WORLD);
        } else {
            TIMED(MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE));
        }
    }
}

static void after_cancelled_pool(void)
{
    static MPI_Request pool[TAGS];
    for (int i = 0; i < TAGS && rank == 1; i++)
        MPI_Irecv(in + i, 1, MPI_INT, 0, 0, WORLD, &pool[i]);
    for (int i = 0; i < TAGS && rank == 1; i++) {
        MPI_Cancel(&pool[i]);
        MPI_Wait(&pool[i], MPI_STATUS_IGNORE);
    }
    MPI_Barrier(WORLD);
    wait_plainly();
}

/* Open MPI replaces the handle of a buffered send that is started while its last is under way. */
static void after_replaced_handles(void)
{
    static char buffer[ROUNDS * (sizeof out + MPI_BSEND_OVERHEAD + 64)];
    if (rank == 0) {
        MPI_Request request;
        MPI_Buffer_attach(buffer, sizeof buffer);
        MPI_Bsend_init(out, LENGTH(out), MPI_INT, 1, 0, WORLD, &request);
        for (int i = 0; i < ROUNDS; i++) {
            MPI_Start(&request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            tally(1, LENGTH(out));
        }
        MPI_Request_free(&request);
    }
    MPI_Barrier(WORLD);
    for (int i = 0; i < ROUNDS && rank == 1; i++)
        MPI_Recv(out, LENGTH(out), MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    wait_plainly();
}

static void a_tag_each(void)
{
    static MPI_Request requests[TAGS];
    for (int i = 0; i < ROUNDS; i++) {
        for (int tag = 0; tag < TAGS && rank == 1; tag++)
            MPI_Irecv(in + tag, 1, MPI_INT, 0, tag, WORLD, &requests[tag]);
        if (rank == 1)
            TIMED(MPI_Waitall(TAGS, requests, MPI_STATUSES_IGNORE));
        else
            usleep(DELAY_US);
        for (int tag = 0; tag < TAGS && rank == 0; tag++)
            send_one(tag, WORLD);
    }
}

static void *listen_on(void *comm)
{
    TIMED(MPI_Recv(in, 1, MPI_INT, 0, 0, *(MPI_Comm *)comm, MPI_STATUS_IGNORE));
    return NULL;
}

static void freed_while_receiving(void)
{
    MPI_Comm comm, copy;
    MPI_Comm_dup(WORLD, &comm);
    copy = comm;
    pthread_t listener;
    if (rank == 0) {
        usleep(3 * ROUNDS * DELAY_US);
        send_one(0, comm);
        MPI_Comm_free(&comm);
        return;
    }
    CHECK(pthread_create(&listener, NULL, listen_on, &copy) == 0);
    usleep(ROUNDS * DELAY_US);
    MPI_Comm_free(&comm);
    pthread_join(listener, NULL);
}

/* In a row of four, each inner rank waits for its outer neighbour, and no rank for all. */
static void neighbours(void)
{
    MPI_Comm row;
    MPI_Cart_create(WORLD, 1, &size, &(int){0}, 0, &row);
    for (int i = 0; i < ROUNDS; i++) {
        if (rank == 0 || rank == 3)
            usleep(DELAY_US);
        TIMED(MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, row));
    }
    MPI_Comm_free(&row);
}

int main(int argc, char **argv)
{
    static const struct scenario all[] = {SCENARIO(receive_behind_wildcard),
                                          SCENARIO(wildcards_in_reverse),
                                          SCENARIO(after_cancelled_pool),
                                          SCENARIO(after_replaced_handles),
                                          SCENARIO(a_tag_each),
                                          SCENARIO(freed_while_receiving),
                                          SCENARIO(neighbours)};
    CHECK(argc == 2);
    const struct scenario *scenario = chosen(all, LENGTH(all), argv);
    begin(scenario->run == freed_while_receiving ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    scenario->run();
    fprintf(stderr, "waited %f\n", waited);
    return end();
}
