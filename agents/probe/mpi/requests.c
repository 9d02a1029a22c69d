#include "agents/probe/mpi/requests.h"

/* An exchange is a receive with a send beside it. A series is a persistent collective or a
 * partitioned transfer, which has an id of its own and numbers its starts. */
enum form { FORM_PLAIN, FORM_EXCHANGE, FORM_SERIES };

struct request {
    uint64_t posted, bytes; /* these are as in the record of its start */
    uint32_t id, number, neighbours;
    int32_t peer, tag, member;
    uint8_t kind, numbered, shape;
    bool persistent, active, cancelling;
    uint8_t form;
    bool left_open;        /* so `receive` has its number */
    int source;            /* as a receive was posted */
    uint32_t renumberings; /* of its communicator, when it was numbered */
    struct open_receive receive;
    struct comm *comm; /* NULL for a collective */
    struct request *next_spare;
    union {
        struct {
            uint64_t room; /* the bytes that the receive may get */
            uint64_t bytes;
            uint32_t number;
            int32_t peer, tag;
            uint8_t numbered;
            bool sends;
        } exchange;
        struct {
            uint64_t sent, received;    /* by each start of a collective */
            uint64_t partitions, ready; /* of a send; the second over all its starts */
            uint32_t starts;
        } series;
    };
};

/* Past this many transfers behind a cancelled one, or slots to search for them, they lose their
 * numbers. */
enum { RENUMBER_LIMIT = 16, RENUMBER_SLOTS = 1024 };

static struct map requests; /* by handle */
static struct request *spares;
/* Open MPI returns this one handle for every operation that is complete at once. */
static MPI_Request finished;

void requests_begin(bool has_self)
{
    if (!has_self) {
#ifdef OPEN_MPI
        finished = sounder_wrappers.probe->find_hidden("ompi_request_empty");
#endif
        return;
    }
    MPI_Request two[2];
    for (int i = 0; i < 2; i++)
        PMPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, &two[i]);
    finished = two[0] == two[1] ? two[0] : MPI_REQUEST_NULL;
    MPI_Status statuses[2];
    PMPI_Waitall(2, two, statuses);
}

static bool is_finished(uint64_t handle)
{
    return handle == HANDLE_KEY(finished) || request_is_built_in(handle);
}

static void forget(struct slot *slot)
{
    struct request *request = slot->pointer;
    if (request->left_open)
        receive_close(request->comm, &request->receive);
    if (request->comm)
        comm_release(request->comm);
    request->next_spare = spares;
    spares = request;
    map_remove(&requests, slot);
}

/* With threads, MPI may hand a handle out again before the call that completed it has told us, so
 * both are kept, in order. Without, an earlier one must have been completed behind our back. */
struct request *request_follow(uint64_t handle, const struct record *transfer, struct comm *comm)
{
    if (is_finished(handle))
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
    request->persistent = request->cancelling = request->left_open = false;
    request->form = FORM_PLAIN;
    request->neighbours = transfer->neighbours;
    request->renumberings = comm ? comm->renumberings : 0;
    if (comm)
        comm->users++;
    return request;
}

static struct record *record_start(struct call *call, enum record_kind kind, struct comm *comm,
                                   int peer, int tag, uint64_t bytes, bool open)
{
    struct record *record =
        open ? transfer_record(call, kind, RECORD_STARTS, comm->id, peer, tag, bytes)
             : message_record(call, kind, RECORD_STARTS, comm, peer, tag, bytes, true);
    if (kind == RECORD_SEND)
        message_count(call->shared, record, 1);
    return record;
}

HOT struct request *make(struct call *call, MPI_Request handle, enum record_kind kind,
                         MPI_Comm communicator, int peer, int tag, uint64_t bytes, bool persistent)
{
    struct comm *comm = peer == MPI_PROC_NULL ? NULL : comm_find(communicator);
    if (!comm)
        return NULL;
    bool open = kind == RECORD_RECEIVE && !persistent && receive_is_open(comm, peer, tag);
    int world = comm_world_rank(comm, peer);
    struct request *request =
        request_follow(HANDLE_KEY(handle),
                       persistent ? &(struct record){.kind = (uint8_t)kind,
                                                     .comm = comm->id,
                                                     .peer = world,
                                                     .tag = tag,
                                                     .bytes = bytes}
                                  : record_start(call, kind, comm, world, tag, bytes, open),
                       comm);
    if (!request)
        return NULL;
    request->source = peer;
    request->persistent = persistent;
    request->active = !persistent;
    if ((request->left_open = open))
        receive_open(comm, &request->receive, handle, peer, tag);
    return request;
}

void request_made(struct call *call, MPI_Request handle, enum record_kind kind,
                  MPI_Comm communicator, int peer, int tag, uint64_t bytes, bool persistent)
{
    make(call, handle, kind, communicator, peer, tag, bytes, persistent);
}

void request_exchanges(struct call *call, MPI_Request handle, MPI_Comm communicator,
                       struct envelope out, struct envelope in)
{
    if (in.peer == MPI_PROC_NULL) {
        request_made(call, handle, RECORD_SEND, communicator, out.peer, out.tag, out.bytes, false);
        return;
    }
    struct comm *comm = out.peer == MPI_PROC_NULL ? NULL : comm_find(communicator);
    const struct record *send =
        comm ? record_start(call, RECORD_SEND, comm, comm_world_rank(comm, out.peer), out.tag,
                            out.bytes, false)
             : NULL;
    struct request *request =
        make(call, handle, RECORD_RECEIVE, communicator, in.peer, in.tag, 0, false);
    if (!request)
        return;
    request->form = FORM_EXCHANGE;
    request->exchange.room = in.bytes;
    request->exchange.sends = send;
    if (!send)
        return;
    request->exchange.bytes = out.bytes;
    request->exchange.number = send->number;
    request->exchange.peer = send->peer;
    request->exchange.tag = out.tag;
    request->exchange.numbered = send->flags & RECORD_NUMBERED;
}

static struct request *follow_series(MPI_Request handle, const struct record *start)
{
    struct request *request = request_follow(HANDLE_KEY(handle), start, NULL);
    if (request) {
        request->form = FORM_SERIES;
        request->persistent = true;
        request->active = false;
        memset(&request->series, 0, sizeof request->series);
    }
    return request;
}

void request_repeats(MPI_Request handle, const struct record *start, uint64_t sent,
                     uint64_t received)
{
    struct request *request = follow_series(handle, start);
    if (!request)
        return;
    request->bytes = sent > received ? sent : received;
    request->series.sent = sent;
    request->series.received = received;
}

void request_partitioned(MPI_Request handle, enum record_kind kind, MPI_Comm communicator,
                         int partitions, struct envelope envelope)
{
    struct comm *comm = envelope.peer == MPI_PROC_NULL ? NULL : comm_find(communicator);
    if (!comm)
        return;
    struct record start = {.kind = (uint8_t)kind,
                           .peer = comm_world_rank(comm, envelope.peer),
                           .tag = envelope.tag,
                           .bytes = envelope.bytes};
    if (comm_partitioned_id(comm, kind, start.peer, start.tag, &start.comm))
        start.flags = RECORD_NUMBERED;
    struct request *request = follow_series(handle, &start);
    if (request && kind == RECORD_SEND)
        request->series.partitions = (uint64_t)partitions;
}

/* Records a call's part in a transfer that has its number already. */
HOT struct record *record_part(struct call *call, const struct request *request, uint64_t bytes,
                               uint8_t part)
{
    struct record *record =
        transfer_record(call, request->kind, part, request->id, request->peer, request->tag, bytes);
    if (!request->comm || request->renumberings == request->comm->renumberings)
        record->flags |= request->numbered;
    record->neighbours = request->neighbours;
    record->posted = request->posted;
    record->number = request->number;
    record->shape = request->shape;
    record->member = request->member;
    return record;
}

static void start_series(struct call *call, struct request *request)
{
    request->posted = call->enter;
    request->number = request->series.starts++;
    request->active = true;
    call->sent += request->series.sent;
    call->received += request->series.received;
    if (request->series.partitions)
        return;
    struct record *record = record_part(
        call, request, request->kind == RECORD_RECEIVE ? 0 : request->bytes, RECORD_STARTS);
    if (request->kind == RECORD_SEND)
        message_count(call->shared, record, 1);
}

static struct request *series_of(MPI_Request handle)
{
    const struct slot *slot = map_find(&requests, (uint64_t)handle);
    struct request *request = slot ? slot->pointer : NULL;
    return request && request->form == FORM_SERIES ? request : NULL;
}

/* Another thread may have completed the send and started it again before this call tells us. */
void partitions_ready(struct call *call, MPI_Request handle, int count)
{
    struct request *request = series_of(handle);
    if (!request || !request->series.partitions || count <= 0)
        return;
    uint64_t sent = request->series.ready / request->series.partitions;
    request->series.ready += (uint64_t)count;
    if (request->series.ready / request->series.partitions == sent)
        return;
    request->posted = call->enter;
    struct record *record = record_part(call, request, request->bytes, RECORD_STARTS);
    record->number = (uint32_t)sent;
    message_count(call->shared, record, 1);
}

void partition_arrived(struct call *call, MPI_Request handle)
{
    const struct request *request = series_of(handle);
    if (request && request->active)
        record_part(call, request, request->bytes, RECORD_PEEKS);
}

static void rename_request(struct slot *slot, MPI_Request handle)
{
    struct request *request = slot->pointer;
    map_remove(&requests, slot);
    if (!rank.threaded && (slot = map_find(&requests, (uint64_t)handle)))
        forget(slot);
    if ((slot = map_add(&requests, (uint64_t)handle)))
        slot->pointer = request;
}

void request_started(struct call *call, MPI_Request before, MPI_Request after)
{
    struct slot *slot = map_find(&requests, (uint64_t)before);
    struct request *request = slot ? slot->pointer : NULL;
    if (!request || !request->persistent)
        return;
    if (after != before)
        rename_request(slot, after);
    if (RARELY(request->form == FORM_SERIES)) {
        start_series(call, request);
        return;
    }
    struct comm *comm = request->comm;
    if (request->left_open)
        receive_close(comm, &request->receive);
    request->left_open =
        request->kind == RECORD_RECEIVE && receive_is_open(comm, request->source, request->tag);
    if (request->left_open)
        receive_open(comm, &request->receive, after, request->source, request->tag);
    const struct record *record = record_start(call, request->kind, comm, request->peer,
                                               request->tag, request->bytes, request->left_open);
    request->posted = call->enter;
    request->number = record->number;
    request->numbered = record->flags & RECORD_NUMBERED;
    request->renumberings = comm->renumberings;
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
    if (gone->renumberings != gone->comm->renumberings ||
        (later && (later > RENUMBER_LIMIT || requests.mask > RENUMBER_SLOTS))) {
        gone->comm->renumberings++;
        return;
    }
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
    record_part(call, request, bytes, part);
}

void request_arrived(MPI_Request handle, const MPI_Status *status)
{
    const struct slot *slot = map_find(&requests, (uint64_t)handle);
    struct request *request = slot ? slot->pointer : NULL;
    if (request && request->left_open && request->receive.open)
        receive_arrived(request->comm, &request->receive, status);
}

static void close_receive(struct request *request, const MPI_Status *status)
{
    if (request->receive.open)
        receive_arrived(request->comm, &request->receive, status);
    if (request->receive.open)
        receive_number(request->comm, &request->receive);
}

static void complete_open(struct call *call, struct request *request, const MPI_Status *status)
{
    close_receive(request, status);
    const struct open_receive *receive = &request->receive;
    if (!receive->arrived)
        return;
    struct record *record = transfer_record(call, RECORD_RECEIVE, RECORD_ENDS, request->id,
                                            comm_world_rank(request->comm, receive->source),
                                            receive->tag, status_bytes(status));
    record->flags |= receive->numbered ? RECORD_NUMBERED : 0;
    record->number = receive->number;
    record->posted = request->posted;
}

/* MPICH fills in no status for an exchange, so the receive's own arguments may have to stand in. */
static void complete_exchange(struct call *call, struct request *request, const MPI_Status *status)
{
    uint64_t bytes = status_bytes(status);
    bool told = bytes && bytes <= request->exchange.room;
    if (request->exchange.sends) {
        uint8_t numbered =
            request->renumberings == request->comm->renumberings ? request->exchange.numbered : 0;
        numbered_record(call, RECORD_SEND, RECORD_ENDS | numbered, request->id,
                        request->exchange.number, request->exchange.peer, request->exchange.tag,
                        request->exchange.bytes)
            ->posted = request->posted;
    }
    if (request->left_open)
        complete_open(call, request, status);
    else
        record_end(call, request, told ? bytes : request->exchange.room, RECORD_ENDS);
}

void request_completed(struct call *call, MPI_Request handle, const MPI_Status *status)
{
    struct slot *slot = map_find(&requests, (uint64_t)handle);
    if (!slot)
        return;
    struct request *request = slot->pointer;
    if (RARELY(request->form == FORM_EXCHANGE))
        complete_exchange(call, request, status);
    else if (request->active && RARELY(request->form == FORM_SERIES))
        record_end(call, request, request->bytes, RECORD_ENDS);
    else if (request->active && request->left_open)
        complete_open(call, request, status);
    else if (request->active && RARELY(request->cancelling) && was_cancelled(status))
        withdraw(call->shared, request);
    else if (request->active)
        record_end(call, request,
                   request->kind == RECORD_RECEIVE ? status_bytes(status) : request->bytes,
                   RECORD_ENDS);
    request->active = false;
    if (!request->persistent)
        forget(slot);
}

void request_cancelling(MPI_Request handle)
{
    const struct slot *slot = map_find(&requests, (uint64_t)handle);
    struct request *request = slot ? slot->pointer : NULL;
    if (request && request->form == FORM_PLAIN)
        request->cancelling = true;
}

void request_freeing(struct shared *shared, MPI_Request handle)
{
    rank_lock();
    struct slot *slot = map_find(&requests, (uint64_t)handle);
    struct request *request = slot ? slot->pointer : NULL;
    bool uncertain = request && request->active && (request->cancelling || request->left_open);
    rank_unlock();
    if (!request)
        return;
    /* The program will never look at this status, but the numbering depends on it. */
    int done = 0;
    MPI_Status status;
    if (uncertain)
        PMPI_Request_get_status(handle, &done, &status);
    rank_lock();
    if (done && request->left_open)
        close_receive(request, &status);
    else if (done && was_cancelled(&status))
        withdraw(shared, request);
    if ((slot = map_find(&requests, (uint64_t)handle)))
        forget(slot);
    rank_unlock();
}

void message_probed(struct call *call, struct comm *comm, const MPI_Status *status,
                    MPI_Message message)
{
    const struct record *record =
        message_received(call, comm, status, RECORD_PEEKS, message != MPI_MESSAGE_NULL);
    if (record && message != MPI_MESSAGE_NULL)
        request_follow(HANDLE_KEY(message), record, comm);
}

void message_claimed(struct call *call, MPI_Message message, MPI_Request handle)
{
    struct slot *slot = map_find(&requests, (uint64_t)message);
    if (!slot)
        return;
    struct request *request = slot->pointer;
    request->posted = call->enter;
    if (handle == MPI_REQUEST_NULL || is_finished(HANDLE_KEY(handle))) {
        record_end(call, request, request->bytes, RECORD_STARTS | RECORD_ENDS);
        forget(slot);
        return;
    }
    record_end(call, request, 0, RECORD_STARTS); /* the bytes count where they arrive */
    rename_request(slot, handle);
}
