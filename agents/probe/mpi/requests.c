#include "agents/probe/mpi/requests.h"

struct request {
    struct record transfer;
    struct comm *comm; /* NULL for a collective */
    bool persistent, active, cancelling;
    bool wildcard; /* so it is numbered when it completes, not when it is posted */
    struct request *next_spare;
};

struct destination **destinations;
static struct map requests; /* by handle */
static struct request *spares;
/* Open MPI returns this one handle for every operation that is complete at once. */
static MPI_Request finished;

struct destination *destination_add(struct shared *shared, int peer)
{
    uint32_t count = shared->destination_count;
    if (count == DESTINATIONS) {
        shared->uncounted++;
        return NULL;
    }
    shared->destinations[count].rank = (uint64_t)peer;
    shared->destination_count = count + 1;
    return destinations[peer] = &shared->destinations[count];
}

void requests_begin(void)
{
    MPI_Request two[2];
    for (int i = 0; i < 2; i++)
        PMPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, &two[i]);
    finished = two[0] == two[1] ? two[0] : MPI_REQUEST_NULL;
    PMPI_Waitall(2, two, MPI_STATUSES_IGNORE);
}

static void forget(struct slot *slot)
{
    struct request *request = slot->pointer;
    if (request->comm)
        comm_release(request->comm);
    request->next_spare = spares;
    spares = request;
    map_remove(&requests, slot);
}

/* With threads, MPI may hand a handle out again before the call that completed it has told us, so
 * both are kept, in order. Without, an earlier one must have been completed behind our back. */
static void follow(const void *handle, const struct request *request)
{
    if (handle == finished)
        return;
    struct slot *slot = rank.threaded ? NULL : map_find(&requests, (uint64_t)handle);
    if (slot)
        forget(slot);
    if (!spares && !(spares = quiet_calloc(1, sizeof *spares)))
        return;
    if (!(slot = map_add(&requests, (uint64_t)handle)))
        return;
    struct request *kept = spares;
    spares = kept->next_spare;
    *kept = *request;
    slot->pointer = kept;
    if (kept->comm)
        kept->comm->users++;
}

static void start(struct call *call, struct request *request)
{
    struct record *transfer = &request->transfer;
    transfer->flags = 0;
    transfer->posted = call->enter;
    if (!request->wildcard)
        message_number(transfer, request->comm, true);
    if (transfer->kind == RECORD_SEND)
        message_count(call->shared, transfer, 1);
    transfer_record(call, *transfer, RECORD_STARTS);
    request->active = true;
    request->cancelling = false;
}

void request_made(struct call *call, MPI_Request handle, enum record_kind kind, MPI_Comm comm,
                  int peer, int tag, uint64_t bytes, bool persistent)
{
    struct request request = {.comm = peer == MPI_PROC_NULL ? NULL : comm_find(comm),
                              .persistent = persistent,
                              .wildcard = peer == MPI_ANY_SOURCE || tag == MPI_ANY_TAG};
    if (!request.comm)
        return;
    request.transfer = message_between(kind, request.comm, peer, tag);
    request.transfer.bytes = bytes;
    if (!persistent)
        start(call, &request);
    follow(handle, &request);
}

void request_started(struct call *call, MPI_Request handle)
{
    const struct slot *slot = map_find(&requests, (uint64_t)handle);
    struct request *request = slot ? slot->pointer : NULL;
    if (request && request->persistent)
        start(call, request);
}

void request_follow(struct call *call, MPI_Request handle, struct record collective)
{
    collective.posted = call->enter;
    follow(handle, &(struct request){.transfer = collective, .active = true});
}

/* A cancelled transfer gives its number back, and those posted after it move up. */
static void withdraw(struct shared *shared, const struct request *request)
{
    const struct record *gone = &request->transfer;
    if (gone->kind == RECORD_SEND)
        message_count(shared, gone, -1);
    uint32_t *channel =
        gone->flags & RECORD_NUMBERED ? comm_channel(request->comm, gone->peer, gone->tag) : NULL;
    if (!channel)
        return;
    uint32_t *count = &channel[gone->kind == RECORD_SEND ? SENT_COUNT : RECEIVED_COUNT];
    uint32_t later = --*count - gone->number;
    for (size_t i = 0; later && i <= requests.mask; i++) {
        struct request *other = requests.slots[i].key ? requests.slots[i].pointer : NULL;
        struct record *transfer = other ? &other->transfer : NULL;
        if (other && other->active && other->comm == request->comm && !other->wildcard &&
            transfer->kind == gone->kind && transfer->peer == gone->peer &&
            transfer->tag % TAG_CLASSES == gone->tag % TAG_CLASSES &&
            (int32_t)(transfer->number - gone->number) > 0) {
            transfer->number--;
            later--;
        }
    }
}

static bool was_cancelled(const MPI_Status *status)
{
    int cancelled = 0;
    PMPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

static struct record completed_transfer(const struct request *request, const MPI_Status *status)
{
    struct record transfer = request->transfer;
    if (transfer.kind != RECORD_RECEIVE)
        return transfer;
    transfer.bytes = status_bytes(status);
    if (request->wildcard) {
        transfer.peer = comm_world_rank(request->comm, status->MPI_SOURCE);
        transfer.tag = status->MPI_TAG;
        message_number(&transfer, request->comm, true);
    }
    return transfer;
}

void request_completed(struct call *call, MPI_Request handle, const MPI_Status *status)
{
    struct slot *slot = map_find(&requests, (uint64_t)handle);
    if (!slot)
        return;
    struct request *request = slot->pointer;
    if (RARELY(request->cancelling) && request->active && was_cancelled(status)) {
        withdraw(call->shared, request);
    } else if (request->active) {
        struct record transfer = completed_transfer(request, status);
        if (transfer.kind == RECORD_COLLECTIVE)
            call->received += transfer.bytes;
        transfer_record(call, transfer, RECORD_ENDS);
    }
    request->active = false;
    if (!request->persistent)
        forget(slot);
}

void request_cancelling(MPI_Request handle)
{
    const struct slot *slot = map_find(&requests, (uint64_t)handle);
    if (slot)
        ((struct request *)slot->pointer)->cancelling = true;
}

void request_freeing(struct shared *shared, MPI_Request handle)
{
    rank_lock();
    struct slot *slot = map_find(&requests, (uint64_t)handle);
    const struct request *request = slot ? slot->pointer : NULL;
    bool uncertain = request && request->active && (request->cancelling || request->wildcard);
    rank_unlock();
    if (!request)
        return;
    /* The program will never look at this status, but the numbering depends on it. */
    int done = 0;
    MPI_Status status;
    if (uncertain)
        PMPI_Request_get_status(handle, &done, &status);
    rank_lock();
    if (done && was_cancelled(&status))
        withdraw(shared, request);
    else if (done)
        completed_transfer(request, &status);
    if ((slot = map_find(&requests, (uint64_t)handle)))
        forget(slot);
    rank_unlock();
}

void message_probed(struct call *call, MPI_Comm comm, const MPI_Status *status, MPI_Message message)
{
    struct request request = {.comm = status->MPI_SOURCE == MPI_PROC_NULL ? NULL : comm_find(comm),
                              .active = true};
    if (!request.comm)
        return;
    request.transfer =
        message_between(RECORD_RECEIVE, request.comm, status->MPI_SOURCE, status->MPI_TAG);
    request.transfer.bytes = status_bytes(status);
    message_number(&request.transfer, request.comm, message != MPI_MESSAGE_NULL);
    transfer_record(call, request.transfer, RECORD_PEEKS);
    if (message != MPI_MESSAGE_NULL)
        follow(message, &request);
}

void message_claimed(struct call *call, MPI_Message message, MPI_Request handle)
{
    struct slot *slot = map_find(&requests, (uint64_t)message);
    if (!slot)
        return;
    struct request request = *(struct request *)slot->pointer;
    request.transfer.posted = call->enter;
    request.comm->users++;
    forget(slot);
    if (handle == MPI_REQUEST_NULL) {
        transfer_record(call, request.transfer, RECORD_STARTS | RECORD_ENDS);
    } else {
        follow(handle, &request);
        request.transfer.bytes = 0; /* they count where they arrive */
        transfer_record(call, request.transfer, RECORD_STARTS);
    }
    comm_release(request.comm);
}
