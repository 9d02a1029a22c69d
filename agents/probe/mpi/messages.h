/* Counts, numbers and records point-to-point messages. The caller holds the rank's lock. */
#pragma once

#include "agents/probe/mpi/comms.h"

enum { SENT_COUNT, RECEIVED_COUNT }; /* in a channel */

/* For each world rank, the counts of what was sent to it; NULL until there are some. */
extern PRIVATE struct destination **destinations;

struct destination *destination_add(struct shared *shared, int peer);

/* MPI accepts a null type with an empty buffer, but cannot be asked for its size. */
HOT uint64_t bytes_of(int count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count <= 0 || RARELY(!type || type == MPI_DATATYPE_NULL))
        return 0;
    PMPI_Type_size_x(type, &size);
    return (uint64_t)count * (uint64_t)size;
}

/* MPI_Get_count would cost as much as all the rest of a wrapper. */
HOT uint64_t status_bytes(const MPI_Status *status)
{
    return status->_ucount;
}

HOT struct record message_between(enum record_kind kind, const struct comm *comm, int peer, int tag)
{
    return (struct record){
        .kind = (uint8_t)kind, .comm = comm->id, .peer = comm_world_rank(comm, peer), .tag = tag};
}

/* Gives the message the next number of its channel; only a probe leaves that number free. */
HOT void message_number(struct record *message, struct comm *comm, bool take)
{
    uint32_t *channel = comm_channel(comm, message->peer, message->tag);
    if (RARELY(!channel))
        return;
    uint32_t *count = &channel[message->kind == RECORD_SEND ? SENT_COUNT : RECEIVED_COUNT];
    message->number = *count;
    message->flags |= RECORD_NUMBERED;
    *count += take;
}

HOT void message_count(struct shared *shared, const struct record *message, int64_t times)
{
    if (RARELY(message->peer < 0))
        return;
    struct destination *destination = destinations[message->peer];
    if (RARELY(!destination) && !(destination = destination_add(shared, message->peer)))
        return;
    destination->count += (uint64_t)times;
    destination->bytes += (uint64_t)times * message->bytes;
}

/* Records a call's part in a transfer, with RECORD_STARTS, _ENDS or _PEEKS. */
HOT void transfer_record(struct call *call, struct record transfer, uint8_t part)
{
    struct shared_site *site = call->site;
    site->transfers++;
    if (transfer.kind == RECORD_SEND)
        call->sent += transfer.bytes;
    if (transfer.kind == RECORD_RECEIVE && part != RECORD_PEEKS)
        call->received += transfer.bytes;
    if (transfer.kind == RECORD_RECEIVE && part != RECORD_STARTS &&
        RARELY(site->source != transfer.peer))
        site->source = site->source == NO_RANK ? transfer.peer : MANY_RANKS;
    if (part & (RECORD_STARTS | RECORD_PEEKS))
        transfer.posted = call->enter;
    transfer.flags |= part;
    call_record(call, transfer);
}

HOT void message_sent(struct call *call, MPI_Comm handle, int peer, int tag, int count,
                      MPI_Datatype type)
{
    struct comm *comm = peer == MPI_PROC_NULL ? NULL : comm_find(handle);
    if (!comm)
        return;
    uint64_t bytes = bytes_of(count, type);
    struct record message = message_between(RECORD_SEND, comm, peer, tag);
    message.bytes = bytes;
    message_number(&message, comm, true);
    message_count(call->shared, &message, 1);
    transfer_record(call, message, RECORD_STARTS | RECORD_ENDS);
}

HOT void message_received(struct call *call, MPI_Comm handle, const MPI_Status *status)
{
    struct comm *comm = status->MPI_SOURCE == MPI_PROC_NULL ? NULL : comm_find(handle);
    if (!comm)
        return;
    struct record message =
        message_between(RECORD_RECEIVE, comm, status->MPI_SOURCE, status->MPI_TAG);
    message.bytes = status_bytes(status);
    message_number(&message, comm, true);
    transfer_record(call, message, RECORD_STARTS | RECORD_ENDS);
}
