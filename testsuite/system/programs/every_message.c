/* Every point-to-point function of MPI 3.1, to a real rank and to MPI_PROC_NULL. */
#include "tally.h"

enum { ROOM = 64, TAG = 7 };

typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int request_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static int out[ROOM], in[ROOM];
static int to, from;

/* Every message has a length of its own, so that a miscounted one cannot hide behind another. */
static int length;

static void sent(void)
{
    if (to != MPI_PROC_NULL)
        tally(to, length);
}

static void received(const MPI_Status *status)
{
    int count = -1;
    MPI_Get_count(status, MPI_INT, &count);
    CHECK(status->MPI_SOURCE == from);
    CHECK(count == (from == MPI_PROC_NULL ? 0 : length));
    CHECK(from == MPI_PROC_NULL || in[length - 1] == from);
    memset(in, -1, sizeof in);
}

/* The barrier makes a ready send legal. */
static MPI_Request post_receive(void)
{
    MPI_Request request;
    length++;
    MPI_Irecv(in, ROOM, MPI_INT, from, TAG, WORLD, &request);
    MPI_Barrier(WORLD);
    return request;
}

static void complete_receive(MPI_Request request)
{
    MPI_Status status;
    MPI_Wait(&request, &status);
    received(&status);
}

static MPI_Request post_send(void)
{
    MPI_Request request;
    MPI_Isend(out, ++length, MPI_INT, to, TAG, WORLD, &request);
    sent();
    return request;
}

static void send_modes(void)
{
    blocking_send *const blocking[] = {MPI_Send, MPI_Bsend, MPI_Ssend, MPI_Rsend};
    request_send *const immediate[] = {MPI_Isend, MPI_Ibsend, MPI_Issend, MPI_Irsend};
    request_send *const persistent[] = {MPI_Send_init, MPI_Bsend_init, MPI_Ssend_init,
                                        MPI_Rsend_init};
    for (int mode = 0; mode < LENGTH(blocking); mode++) {
        MPI_Request send, receive = post_receive();
        blocking[mode](out, length, MPI_INT, to, TAG, WORLD);
        sent();
        complete_receive(receive);

        receive = post_receive();
        immediate[mode](out, length, MPI_INT, to, TAG, WORLD, &send);
        sent();
        MPI_Wait(&send, MPI_STATUS_IGNORE);
        complete_receive(receive);

        receive = post_receive();
        persistent[mode](out, length, MPI_INT, to, TAG, WORLD, &send);
        MPI_Start(&send);
        sent();
        MPI_Wait(&send, MPI_STATUS_IGNORE);
        MPI_Request_free(&send);
        complete_receive(receive);
    }
}

enum way { RECV, PROBE, IPROBE, MPROBE, IMPROBE, RECV_INIT, WAYS };

static void receive(enum way way, MPI_Status *status)
{
    MPI_Message message;
    MPI_Request request;
    int found = 0;
    if (way == MPROBE) {
        MPI_Mprobe(from, TAG, WORLD, &message, status);
        MPI_Mrecv(in, ROOM, MPI_INT, &message, status);
    } else if (way == IMPROBE) {
        while (!found)
            MPI_Improbe(from, TAG, WORLD, &found, &message, status);
        MPI_Imrecv(in, ROOM, MPI_INT, &message, &request);
        MPI_Wait(&request, status);
    } else if (way == RECV_INIT) {
        MPI_Recv_init(in, ROOM, MPI_INT, from, TAG, WORLD, &request);
        MPI_Startall(1, &request);
        MPI_Wait(&request, status);
        MPI_Request_free(&request);
    } else {
        if (way == PROBE)
            MPI_Probe(from, TAG, WORLD, status);
        while (way == IPROBE && !found)
            MPI_Iprobe(from, TAG, WORLD, &found, status);
        MPI_Recv(in, ROOM, MPI_INT, from, TAG, WORLD, status);
    }
}

static void receive_ways(void)
{
    for (int way = 0; way < WAYS; way++) {
        MPI_Status status;
        MPI_Request send = post_send();
        receive(way, &status);
        received(&status);
        MPI_Wait(&send, MPI_STATUS_IGNORE);

        send = post_send();
        receive(way, MPI_STATUS_IGNORE);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
    }
}

enum completion { WAITALL, WAITANY, WAITSOME, TEST, TESTALL, TESTANY, TESTSOME, PEEK, COMPLETIONS };

/* One call that may complete some of three requests. */
static void advance(enum completion completion, MPI_Request *requests, MPI_Status *statuses)
{
    int flag, index, count, indices[3];
    MPI_Status *status = statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses;
    MPI_Request *open = &requests[requests[0] == MPI_REQUEST_NULL ? 2 : 0];
    if (completion == WAITALL)
        MPI_Waitall(3, requests, statuses);
    else if (completion == WAITANY)
        MPI_Waitany(3, requests, &index, status);
    else if (completion == WAITSOME)
        MPI_Waitsome(3, requests, &count, indices, statuses);
    else if (completion == TEST)
        MPI_Test(open, &flag, status);
    else if (completion == TESTALL)
        MPI_Testall(3, requests, &flag, statuses);
    else if (completion == TESTANY)
        MPI_Testany(3, requests, &index, &flag, status);
    else if (completion == TESTSOME)
        MPI_Testsome(3, requests, &count, indices, statuses);
    else if (MPI_Request_get_status(*open, &flag, status) == MPI_SUCCESS && flag)
        MPI_Wait(open, status);
}

static void complete_all(enum completion completion, MPI_Status *statuses)
{
    MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Irecv(in, ROOM, MPI_INT, from, TAG, WORLD, &requests[2]);
    requests[0] = post_send();
    while (requests[0] != MPI_REQUEST_NULL || requests[2] != MPI_REQUEST_NULL)
        advance(completion, requests, statuses);
    advance(completion, requests, statuses);
    CHECK(from == MPI_PROC_NULL || in[length - 1] == from);
}

static void completions(void)
{
    for (int completion = 0; completion < COMPLETIONS; completion++) {
        MPI_Status statuses[3];
        complete_all(completion, statuses);
        complete_all(completion, MPI_STATUSES_IGNORE);
    }
    MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE);
}

static void exchanges(void)
{
    MPI_Status status;
    MPI_Sendrecv(out, ++length, MPI_INT, to, TAG, in, ROOM, MPI_INT, from, TAG, WORLD, &status);
    sent();
    received(&status);

    memcpy(in, out, sizeof in);
    MPI_Sendrecv_replace(in, ++length, MPI_INT, to, TAG, from, TAG, WORLD, &status);
    sent();
    received(&status);
}

/* A message's size is its type's size, not its extent, and the type may be gone before it ends. */
static void datatypes(void)
{
    MPI_Aint address;
    MPI_Datatype type;
    MPI_Request send, request = post_receive();
    MPI_Get_address(out, &address);
    MPI_Type_create_hindexed(1, &length, &address, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Send(MPI_BOTTOM, 1, type, to, TAG, WORLD);
    sent();
    MPI_Type_free(&type);
    complete_receive(request);

    length = 4;
    request = post_receive();
    MPI_Type_vector(length, 1, 3, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Send_init(out, 1, type, to, TAG, WORLD, &send);
    MPI_Type_free(&type);
    MPI_Start(&send);
    sent();
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    MPI_Request_free(&send);
    complete_receive(request);

    length = 0;
    MPI_Sendrecv(NULL, 0, MPI_INT, to, TAG, NULL, 0, MPI_INT, from, TAG, WORLD, MPI_STATUS_IGNORE);
    sent();
}

static void cancellation(void)
{
    MPI_Request request;
    MPI_Status status;
    int cancelled = 0;
    MPI_Irecv(in, ROOM, MPI_INT, previous, TAG + 1, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
}

static void talk(int destination, int source)
{
    to = destination;
    from = source;
    length = 0;
    send_modes();
    receive_ways();
    completions();
    exchanges();
    datatypes();
}

int main(void)
{
    static char buffer[1 << 16];
    begin(MPI_THREAD_SINGLE);
    for (int i = 0; i < ROOM; i++)
        out[i] = rank;
    MPI_Buffer_attach(buffer, sizeof buffer);
    talk(next, previous);
    talk(MPI_PROC_NULL, MPI_PROC_NULL);
    talk(rank, rank);
    cancellation();
    void *detached;
    int bytes;
    MPI_Buffer_detach(&detached, &bytes);
    return end();
}
