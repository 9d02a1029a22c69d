/* Legal uses of requests, tags and communicators that confuse a tool's bookkeeping. */
#include "tally.h"

enum { ROUNDS = 2000, ROOM = 16 };

static int out[ROOM], in[ROOM];

static void send_to(int to, int ints, int tag)
{
    MPI_Send(out, ints, MPI_INT, to, tag, WORLD);
    tally(to, ints);
}

static void receive_any(int way)
{
    MPI_Status status;
    MPI_Request request;
    MPI_Message message;
    if (way == 0) {
        MPI_Recv(in, ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    } else if (way == 1) {
        MPI_Irecv(in, ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
        MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    } else if (way == 2) {
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(in, ROOM, MPI_INT, &message, MPI_STATUS_IGNORE);
    } else {
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        MPI_Recv(in, ROOM, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, WORLD, &status);
    }
}

static void wildcards(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        if (rank > 0)
            send_to(0, 1 + (i + rank) % ROOM, i % 5);
        for (int others = size - 1; rank == 0 && others > 0; others--)
            receive_any(i % 4);
        MPI_Barrier(WORLD);
    }
}

/* Matched messages are received in the opposite order. */
static void matched_probes(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Message first, second;
        MPI_Request request;
        send_to(next, 1, 0);
        send_to(next, 2, 0);
        MPI_Mprobe(previous, 0, WORLD, &first, MPI_STATUS_IGNORE);
        for (int found = 0; !found;)
            MPI_Improbe(previous, 0, WORLD, &found, &second, MPI_STATUS_IGNORE);
        MPI_Imrecv(in, 2, MPI_INT, &second, &request);
        MPI_Mrecv(in + 2, 1, MPI_INT, &first, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

/* A send counts at each start: not when it is made, nor when it is waited for while inactive. */
static void persistent(void)
{
    MPI_Request pair[2], unused;
    MPI_Recv_init(in, ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &pair[0]);
    MPI_Send_init(out, 5, MPI_INT, next, 0, WORLD, &pair[1]);
    MPI_Send_init(out, 9, MPI_INT, previous, 0, WORLD, &unused);
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Startall(2, pair);
        tally(next, 5);
        MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
        MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
        MPI_Wait(&unused, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&pair[0]);
    MPI_Request_free(&pair[1]);
    MPI_Request_free(&unused);
}

/* The cancelled receive has the envelope of the message that follows. */
static void cancelled(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Request request;
        MPI_Irecv(in, ROOM, MPI_INT, previous, 0, WORLD, &request);
        MPI_Cancel(&request);
        if (i % 2)
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        else
            MPI_Request_free(&request);
        MPI_Barrier(WORLD);
        pass_round(WORLD, 0);
    }
}

/* Messages whose requests nobody completes. The round that follows shows that they arrived. */
static void freed(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Request request;
        MPI_Irecv(in, ROOM, MPI_INT, previous, 0, WORLD, &request);
        MPI_Request_free(&request);
        MPI_Isend(out, 3, MPI_INT, next, 0, WORLD, &request);
        tally(next, 3);
        MPI_Request_free(&request);
        pass_round(WORLD, 0);
    }
}

static void many_pending(void)
{
    enum { PENDING = 10000 };
    static MPI_Request requests[2 * PENDING];
    static int slots[PENDING];
    for (int i = 0; i < PENDING; i++)
        MPI_Irecv(&slots[i], 1, MPI_INT, previous, i, WORLD, &requests[i]);
    MPI_Barrier(WORLD);
    for (int i = 0; i < PENDING; i++) {
        MPI_Isend(&rank, 1, MPI_INT, next, i, WORLD, &requests[PENDING + i]);
        tally(next, 1);
    }
    MPI_Waitall(2 * PENDING, requests, MPI_STATUSES_IGNORE);
    CHECK(slots[PENDING - 1] == previous);
}

/* Rank 0 is one group. The others, in reverse order, are the other. */
static void intercommunicators(void)
{
    MPI_Comm group, both, copy, merged;
    MPI_Comm_split(WORLD, rank > 0, -rank, &group);
    MPI_Intercomm_create(group, 0, WORLD, rank > 0 ? 0 : size - 1, 0, &both);
    MPI_Comm_dup(both, &copy);
    MPI_Intercomm_merge(both, rank == 0, &merged);
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Comm comm = i % 2 ? both : copy;
        for (int remote = 0; remote < (rank == 0 ? size - 1 : 1); remote++) {
            MPI_Sendrecv(out, 1 + remote, MPI_INT, remote, 0, in, ROOM, MPI_INT, remote, 0, comm,
                         MPI_STATUS_IGNORE);
            tally(rank == 0 ? size - 1 - remote : 0, 1 + remote);
        }
        MPI_Barrier(comm);
        MPI_Sendrecv(out, 7, MPI_INT, size - 1 - next, 0, in, ROOM, MPI_INT, size - 1 - previous, 0,
                     merged, MPI_STATUS_IGNORE);
        tally(next, 7);
    }
    MPI_Comm_free(&merged);
    MPI_Comm_free(&copy);
    MPI_Comm_disconnect(&both);
    MPI_Comm_free(&group);
}

/* A new communicator and a new type take the handles of the last, and mean something else. Both
 * are freed while their messages are under way. */
static void reused_handles(void)
{
    for (int i = 0; i < 300; i++) {
        MPI_Comm comm;
        MPI_Datatype type;
        MPI_Request pair[2];
        int ints = 1 + i % ROOM, shifted = (rank + i) % size;
        MPI_Comm_split(WORLD, 0, shifted, &comm);
        MPI_Type_contiguous(ints, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Irecv(in, 1, type, (shifted + size - 1) % size, 0, comm, &pair[0]);
        MPI_Isend(out, 1, type, (shifted + 1) % size, 0, comm, &pair[1]);
        tally(next, ints);
        MPI_Type_free(&type);
        MPI_Comm_free(&comm);
        MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
    }
}

static void growing_tags(void)
{
    for (int tag = 0; tag < 1000000; tag++)
        pass_round(WORLD, tag);
}

static void many_communicators(void)
{
    for (int i = 0; i < 5000; i++) {
        MPI_Comm comm;
        MPI_Request request;
        if (i % 2) {
            MPI_Comm_dup(WORLD, &comm);
        } else {
            MPI_Comm_idup(WORLD, &comm, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        pass_round(comm, 0);
        MPI_Comm_free(&comm);
    }
}

static void expect_error(int code, int expected)
{
    int class = MPI_SUCCESS;
    MPI_Error_class(code, &class);
    CHECK(class == expected);
}

/* Errors stay fatal on the world, so a tool that asks about a bad argument ends the program. */
static void failing_calls(void)
{
    MPI_Comm comm;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    for (int i = 0; i < 100; i++) {
        expect_error(MPI_Send(out, 1, MPI_INT, 1 << 20, 0, comm), MPI_ERR_RANK);
        expect_error(MPI_Send(out, -1, MPI_INT, next, 0, comm), MPI_ERR_COUNT);
        expect_error(MPI_Send(out, 1, MPI_INT, next, -5, comm), MPI_ERR_TAG);
        expect_error(MPI_Send(out, 1, MPI_DATATYPE_NULL, next, 0, comm), MPI_ERR_TYPE);
        expect_error(MPI_Isend(out, 1, MPI_INT, -77, 0, comm, &request), MPI_ERR_RANK);
        expect_error(MPI_Bcast(out, 1, MPI_INT, size, comm), MPI_ERR_ROOT);
        expect_error(MPI_Allreduce(out, in, 1, MPI_INT, MPI_OP_NULL, comm), MPI_ERR_OP);

        MPI_Send(out, 4, MPI_INT, next, 0, comm);
        tally(next, 4);
        expect_error(MPI_Recv(in, 2, MPI_INT, previous, 0, comm, MPI_STATUS_IGNORE),
                     MPI_ERR_TRUNCATE);
        pass_round(comm, 0);
    }
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    expect_error(MPI_Send(out, 1, MPI_INT, next, 0, MPI_COMM_NULL), MPI_ERR_COMM);
    expect_error(MPI_Wait(NULL, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    MPI_Comm_free(&comm);
}

/* As libraries do, these keep a private copy of each communicator. */
static int copy_attribute(MPI_Comm comm, int key, void *state, void *value, void *copy, int *kept)
{
    (void)comm, (void)key, (void)state;
    MPI_Comm inner;
    MPI_Comm_dup(value, &inner);
    pass_round(inner, 1);
    *(void **)copy = inner;
    *kept = 1;
    return MPI_SUCCESS;
}

static int delete_attribute(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)state;
    MPI_Comm inner = value;
    pass_round(inner, 2);
    return MPI_Comm_free(&inner);
}

static void callbacks(void)
{
    int key;
    MPI_Comm outer, inner;
    MPI_Comm_create_keyval(copy_attribute, delete_attribute, &key, NULL);
    MPI_Comm_dup(WORLD, &outer);
    MPI_Comm_dup(WORLD, &inner);
    MPI_Comm_set_attr(outer, key, inner);
    for (int i = 0; i < 200; i++) {
        MPI_Comm copy;
        MPI_Comm_dup(outer, &copy);
        pass_round(copy, 0);
        MPI_Comm_free(&copy);
    }
    MPI_Comm_free(&outer);
}

static int last_words(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    pass_round(WORLD, 0);
    return MPI_SUCCESS;
}

/* MPI_Finalize runs the callback after the tally is printed, so its message is counted ahead. */
static void callback_in_finalize(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, last_words, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    tally(next, 1);
}

static void clock_flood(void)
{
    double last = 0;
    for (int i = 0; i < 10000000; i++) {
        double now = MPI_Wtime();
        CHECK(now >= last);
        last = now;
    }
    pass_round(WORLD, 0);
}

static void polling_flood(void)
{
    MPI_Request request;
    MPI_Irecv(in, ROOM, MPI_INT, previous, 0, WORLD, &request);
    for (int i = 0; i < 3000000; i++) {
        int found, done;
        MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        CHECK(!found && !done);
    }
    MPI_Barrier(WORLD);
    send_to(next, 1, 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    static const struct scenario all[] = {SCENARIO(wildcards),
                                          SCENARIO(matched_probes),
                                          SCENARIO(persistent),
                                          SCENARIO(cancelled),
                                          SCENARIO(freed),
                                          SCENARIO(many_pending),
                                          SCENARIO(intercommunicators),
                                          SCENARIO(reused_handles),
                                          SCENARIO(growing_tags),
                                          SCENARIO(many_communicators),
                                          SCENARIO(failing_calls),
                                          SCENARIO(callbacks),
                                          SCENARIO(callback_in_finalize),
                                          SCENARIO(clock_flood),
                                          SCENARIO(polling_flood)};
    CHECK(argc == 2);
    begin(MPI_THREAD_SINGLE);
    chosen(all, LENGTH(all), argv)->run();
    return end();
}
