#include "agents/probe/mpi/wildcards.h"

enum { LOOK_LIMIT = 64 }; /* of the open receives, only so many of the oldest are considered */

size_t open_receives;

static bool suits(const struct open_receive *receive, int source, int tag)
{
    return (receive->source == MPI_ANY_SOURCE || receive->source == source) &&
           (receive->tag == MPI_ANY_TAG || receive->tag == tag);
}

bool receive_is_open(const struct comm *comm, int source, int tag)
{
    if (source == MPI_ANY_SOURCE || tag == MPI_ANY_TAG)
        return true;
    const struct open_receive *other = comm->oldest;
    for (int i = 0; other && i < LOOK_LIMIT; i++, other = other->later)
        if (suits(other, source, tag))
            return true;
    return false;
}

void receive_open(struct comm *comm, struct open_receive *receive, MPI_Request handle, int source,
                  int tag)
{
    *receive = (struct open_receive){
        .earlier = comm->newest, .handle = handle, .source = source, .tag = tag, .open = true};
    *(comm->newest ? &comm->newest->later : &comm->oldest) = receive;
    comm->newest = receive;
    open_receives++;
}

void receive_close(struct comm *comm, struct open_receive *receive)
{
    if (!receive->open)
        return;
    *(receive->earlier ? &receive->earlier->later : &comm->oldest) = receive->later;
    *(receive->later ? &receive->later->earlier : &comm->newest) = receive->earlier;
    receive->open = false;
    open_receives--;
}

void receive_arrived(struct comm *comm, struct open_receive *receive, const MPI_Status *status)
{
    int cancelled = 0;
    PMPI_Test_cancelled(status, &cancelled);
    if (cancelled || status->MPI_SOURCE < 0) {
        receive_close(comm, receive);
        return;
    }
    receive->source = status->MPI_SOURCE;
    receive->tag = status->MPI_TAG;
    receive->arrived = true;
}

/* With threads, another one may be freeing the request right now. A large message that is still on
 * its way stays unknown too, and may then swap its number with a neighbour. */
static void ask_about(struct comm *comm, struct open_receive *receive)
{
    int done = 0;
    MPI_Status status;
    if (!rank.threaded && PMPI_Request_get_status(receive->handle, &done, &status) == MPI_SUCCESS &&
        done)
        receive_arrived(comm, receive, &status);
}

static void take_number(struct comm *comm, struct open_receive *receive)
{
    uint32_t *channel = comm_channel(comm, comm_world_rank(comm, receive->source), receive->tag);
    receive->numbered = channel;
    if (channel)
        receive->number = channel[RECEIVED_COUNT]++;
    receive_close(comm, receive);
}

/* One that turns out to have another channel's message keeps its place, for that channel's sake. */
static void settle_before(struct comm *comm, const struct open_receive *end, int source, int tag)
{
    struct open_receive *other = comm->oldest;
    for (int i = 0; other && other != end && i < LOOK_LIMIT; i++) {
        struct open_receive *later = other->later;
        if (!other->arrived && suits(other, source, tag))
            ask_about(comm, other);
        if (other->arrived && suits(other, source, tag))
            take_number(comm, other);
        other = later;
    }
}

void receive_number(struct comm *comm, struct open_receive *receive)
{
    settle_before(comm, receive, receive->source, receive->tag);
    take_number(comm, receive);
}

void receives_settle(struct comm *comm, int source, int tag)
{
    settle_before(comm, NULL, source, tag);
}
