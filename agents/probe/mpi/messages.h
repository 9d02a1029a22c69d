/* Counts, numbers and records point-to-point messages. The caller holds the rank's lock. */
#pragma once

#include "agents/probe/mpi/wildcards.h"

/* For each world rank, the counts of what was sent to it; NULL until there are some. */
extern PRIVATE struct destination **destinations;

struct destination *destination_add(struct shared *shared, int peer);

/* The sizes of predefined types; a derived type's handle may be freed and stand for another. */
extern PRIVATE struct known_type {
    MPI_Datatype type;
    uint64_t size; /* 0 for a derived one */
} known_types[64];

uint64_t type_size(MPI_Datatype type, struct known_type *known);

HOT uint64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
    if (count <= 0) /* then MPI accepts a null type, but cannot be asked for its size */
        return 0;
    struct known_type *known = &known_types[(uintptr_t)type * 0x9e3779b97f4a7c15U >> 58];
    return (uint64_t)count *
           (RARELY(known->type != type || !known->size) ? type_size(type, known) : known->size);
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
    struct message_total *alike = &shared->sizes[size_class_of(message->bytes)];
    alike->count += (uint64_t)times;
    alike->bytes += (uint64_t)times * message->bytes;
}

/* Records a call's part in a transfer: RECORD_STARTS, _ENDS, both, or _PEEKS. */
HOT struct record *transfer_record(struct call *call, enum record_kind kind, uint8_t part,
                                   uint32_t comm, int peer, int tag, uint64_t bytes)
{
    struct shared_site *site = call->site;
    site->transfers++;
    if (kind == RECORD_SEND && part & RECORD_STARTS)
        call->sent += bytes;
    if (kind == RECORD_SEND && part & RECORD_ENDS)
        call->delivered += bytes;
    if (kind == RECORD_RECEIVE && part != RECORD_PEEKS)
        call->received += bytes;
    if (kind == RECORD_RECEIVE && part != RECORD_STARTS && RARELY(site->source != peer))
        site->source = site->source == NO_RANK ? peer : MANY_RANKS;
    struct record *record = call_record(call, kind, part);
    record->posted = call->enter;
    record->bytes = bytes;
    record->comm = comm;
    record->peer = peer;
    record->tag = tag;
    return record;
}

HOT void message_sent(struct call *call, struct comm *comm, int peer, int tag, MPI_Count count,
                      MPI_Datatype type)
{
    if (RARELY(!comm || peer == MPI_PROC_NULL))
        return;
    struct record *message =
        transfer_record(call, RECORD_SEND, RECORD_STARTS | RECORD_ENDS, comm->id,
                        comm_world_rank(comm, peer), tag, bytes_of(count, type));
    message_number(message, comm, true);
    message_count(call->shared, message, 1);
}

/* Returns NULL if the status is that of MPI_PROC_NULL. */
HOT struct record *message_received(struct call *call, struct comm *comm, const MPI_Status *status,
                                    uint8_t part, bool take)
{
    if (RARELY(!comm || status->MPI_SOURCE == MPI_PROC_NULL))
        return NULL;
    struct record *message = transfer_record(call, RECORD_RECEIVE, part, comm->id,
                                             comm_world_rank(comm, status->MPI_SOURCE),
                                             status->MPI_TAG, status_bytes(status));
    if (RARELY(comm->oldest))
        receives_settle(comm, status->MPI_SOURCE, status->MPI_TAG);
    message_number(message, comm, take);
    return message;
}
