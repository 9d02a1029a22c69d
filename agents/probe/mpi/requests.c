#include "agents/probe/mpi/requests.h"

struct request {
    uint64_t posted, bytes; /* these are as in the record of its start */
    uint32_t id, number;
    int32_t peer, tag, member;
    uint8_t kind, numbered, shape;
    bool persistent, active, cancelling;
    bool wildcard;     /* so it is numbered when it completes, not when it is posted */
    struct comm *comm; /* NULL for a collective */
    struct request *next_spare;
};

static struct map requests; /* by handle */
static struct request *spares;
/* Open MPI returns this one handle for every operation that is complete at once. */
static MPI_Request finished;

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
struct request *request_follow(const void *handle, const struct record *transfer, struct comm *comm)
{
    if (handle == finished)
        return NULL;
    struct slot *slot = rank.threaded ? NULL : map_find(&requests, (uint64_t)handle);
    if (slot)
        forget(slot);
    if ((!spares && !(spares = quiet_calloc(1, sizeof *spares))) ||
        !(slot = map_add(&requests, (uint64_t)handle)))
        return NULL;
    struct request *request = slot->pointer = spares;
    spares = request->next_spare;
    request->posted = transfer->posted;
    request->bytes = transfer->bytes;
    request->id = transfer->comm;
    request->number = transfer->number;
    request->peer = transfer->peer;
    request->tag = transfer->tag;
    request->member = transfer->member;
    request->kind = transfer->kind;
    request->numbered = transfer->flags & RECORD_NUMBERED;
    request->shape = transfer->shape;
    request->comm = comm;
    request->active = true;
    request->persistent = request->cancelling = request->wildcard = false;
    if (comm)
        comm->users++;
    return request;
}

static struct record *record_start(struct call *call, enum record_kind kind, struct comm *comm,
                                   int peer, int tag, uint64_t bytes, bool wildcard)
{
    struct record *record = transfer_record(call, kind, RECORD_STARTS, comm->id, peer, tag, bytes);
    if (!wildcard)
        message_number(record, comm, true);
    if (kind == RECORD_SEND)
        message_count(call->shared, record, 1);
    return record;
}

void request_made(struct call *call, MPI_Request handle, enum record_kind kind,
                  MPI_Comm communicator, int peer, int tag, uint64_t bytes, bool persistent)
{
    struct comm *comm = peer == MPI_PROC_NULL ? NULL : comm_find(communicator);
    if (!comm)
        return;
    bool wildcard = peer == MPI_ANY_SOURCE || tag == MPI_ANY_TAG;
    peer = comm_world_rank(comm, peer);
    struct request *request =
        request_follow(handle,
                       persistent ? &(struct record){.kind = (uint8_t)kind,
                                                     .comm = comm->id,
                                                     .peer = peer,
                                                     .tag = tag,
                                                     .bytes = bytes}
                                  : record_start(call, kind, comm, peer, tag, bytes, wildcard),
                       comm);
    if (request) {
        request->wildcard = wildcard;
        request->persistent = persistent;
        request->active = !persistent;
    }
}

void request_started(struct call *call, MPI_Request handle)
{
    const struct slot *slot = map_find(&requests, (uint64_t)handle);
    struct request *request = slot ? slot->pointer : NULL;
    if (!request || !request->persistent)
        return;
    const struct record *record = record_start(call, request->kind, request->comm, request->peer,
                                               request->tag, request->bytes, request->wildcard);
    request->posted = call->enter;
    request->number = record->number;
    request->numbered = record->flags & RECORD_NUMBERED;
    request->active = true;
    request->cancelling = false;
}

/* A cancelled transfer gives its number back, and those posted after it move up. */
static void withdraw(struct shared *shared, const struct request *gone)
{
    if (gone->kind == RECORD_SEND)
        message_count(shared, &(struct record){.peer = gone->peer, .bytes = gone->bytes}, -1);
    uint32_t *channel = gone->numbered ? comm_channel(gone->comm, gone->peer, gone->tag) : NULL;
    if (!channel)
        return;
    uint32_t later =
        --channel[gone->kind == RECORD_SEND ? SENT_COUNT : RECEIVED_COUNT] - gone->number;
    for (size_t i = 0; later && i <= requests.mask; i++) {
        struct request *other = requests.slots[i].key ? requests.slots[i].pointer : NULL;
        if (other && other->active && other->numbered && other->comm == gone->comm &&
            other->kind == gone->kind && other->peer == gone->peer &&
            other->tag % TAG_CLASSES == gone->tag % TAG_CLASSES &&
            (int32_t)(other->number - gone->number) > 0) {
            other->number--;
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

static void record_end(struct call *call, const struct request *request, uint64_t bytes,
                       uint8_t part)
{
    if (request->kind == RECORD_COLLECTIVE)
        call->received += bytes;
    struct record *record =
        transfer_record(call, request->kind, part, request->id, request->peer, request->tag, bytes);
    record->flags |= request->numbered;
    record->posted = request->posted;
    record->number = request->number;
    record->shape = request->shape;
    record->member = request->member;
}

void request_completed(struct call *call, MPI_Request handle, const MPI_Status *status)
{
    struct slot *slot = map_find(&requests, (uint64_t)handle);
    if (!slot)
        return;
    struct request *request = slot->pointer;
    if (RARELY(request->cancelling) && request->active && was_cancelled(status)) {
        withdraw(call->shared, request);
    } else if (request->active && request->wildcard) {
        struct record *record = message_received(call, request->comm, status, RECORD_ENDS, true);
        if (record)
            record->posted = request->posted;
    } else if (request->active) {
        record_end(call, request,
                   request->kind == RECORD_RECEIVE ? status_bytes(status) : request->bytes,
                   RECORD_ENDS);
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
    else if (done && request->wildcard)
        message_number(&(struct record){.kind = RECORD_RECEIVE,
                                        .peer = comm_world_rank(request->comm, status.MPI_SOURCE),
                                        .tag = status.MPI_TAG},
                       request->comm, true);
    if ((slot = map_find(&requests, (uint64_t)handle)))
        forget(slot);
    rank_unlock();
}

void message_probed(struct call *call, MPI_Comm communicator, const MPI_Status *status,
                    MPI_Message message)
{
    struct comm *comm = comm_find(communicator);
    const struct record *record =
        message_received(call, comm, status, RECORD_PEEKS, message != MPI_MESSAGE_NULL);
    if (record && message != MPI_MESSAGE_NULL)
        request_follow(message, record, comm);
}

void message_claimed(struct call *call, MPI_Message message, MPI_Request handle)
{
    struct slot *slot = map_find(&requests, (uint64_t)message);
    if (!slot)
        return;
    struct request *request = slot->pointer;
    request->posted = call->enter;
    if (handle == MPI_REQUEST_NULL || handle == finished) {
        record_end(call, request, request->bytes, RECORD_STARTS | RECORD_ENDS);
        forget(slot);
        return;
    }
    record_end(call, request, 0, RECORD_STARTS); /* the bytes count where they arrive */
    map_remove(&requests, slot);
    if ((slot = map_add(&requests, (uint64_t)handle)))
        slot->pointer = request;
}
