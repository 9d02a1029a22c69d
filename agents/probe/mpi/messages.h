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

HOT void message_count(struct shared *shared, const struct record *message, int64_t times)
{
    if (RARELY(message->peer < 0))
        return;
    struct destination *destination = destinations[message->peer];
    if (RARELY(!destination) && !(destination = destination_add(shared, message->peer)))
        return;
    two_words more = {(uint64_t)times, (uint64_t)times * message->bytes};
    *(two_words *)&destination->count += more;
    *(two_words *)&shared->sizes[size_class_of(message->bytes)].count += more;
}

/* Records a call's part in a transfer: RECORD_STARTS, _ENDS, both, or _PEEKS. */
HOT struct record *numbered_record(struct call *call, enum record_kind kind, uint8_t flags,
                                   uint32_t comm, uint32_t number, int peer, int tag,
                                   uint64_t bytes)
{
    struct shared_site *site = call->site;
    uint8_t part = flags & ~RECORD_NUMBERED;
    site->transfers++;
    if (kind == RECORD_SEND && part & RECORD_STARTS)
        call->sent += bytes;
    if (kind == RECORD_SEND && part & RECORD_ENDS)
        call->delivered += bytes;
    if (kind == RECORD_RECEIVE && part != RECORD_PEEKS)
        call->received += bytes;
    if (kind == RECORD_RECEIVE && part != RECORD_STARTS && RARELY(site->source != peer))
        site->source = site->source == NO_RANK ? peer : MANY_RANKS;
    struct record *record = call_record(call, kind, flags);
    *(two_words *)&record->posted = (two_words){call->enter, bytes};
    *(four_halves *)&record->comm = (four_halves){comm, number, (uint32_t)peer, (uint32_t)tag};
    return record;
}

HOT struct record *transfer_record(struct call *call, enum record_kind kind, uint8_t part,
                                   uint32_t comm, int peer, int tag, uint64_t bytes)
{
    return numbered_record(call, kind, part, comm, 0, peer, tag, bytes);
}

/* Gives the message the next number of its channel; only a probe leaves that number free. */
HOT struct record *message_record(struct call *call, enum record_kind kind, uint8_t part,
                                  struct comm *comm, int peer, int tag, uint64_t bytes, bool take)
{
    uint32_t *channel = comm_channel(comm, peer, tag);
    if (RARELY(!channel))
        return transfer_record(call, kind, part, comm->id, peer, tag, bytes);
    uint32_t *count = &channel[kind == RECORD_SEND ? SENT_COUNT : RECEIVED_COUNT], number = *count;
    *count = number + take;
    return numbered_record(call, kind, part | RECORD_NUMBERED, comm->id, number, peer, tag, bytes);
}

HOT void message_sent(struct call *call, struct comm *comm, int peer, int tag, MPI_Count count,
                      MPI_Datatype type)
{
    if (RARELY(!comm || peer == MPI_PROC_NULL))
        return;
    struct record *message =
        message_record(call, RECORD_SEND, RECORD_STARTS | RECORD_ENDS, comm,
                       comm_world_rank(comm, peer), tag, bytes_of(count, type), true);
    message_count(call->shared, message, 1);
}

/* Returns NULL if the status is that of MPI_PROC_NULL. */
HOT struct record *message_received(struct call *call, struct comm *comm, const MPI_Status *status,
                                    uint8_t part, bool take)
{
    if (RARELY(!comm || status->MPI_SOURCE == MPI_PROC_NULL))
        return NULL;
    if (RARELY(comm->oldest))
        receives_settle(comm, status->MPI_SOURCE, status->MPI_TAG);
    return message_record(call, RECORD_RECEIVE, part, comm,
                          comm_world_rank(comm, status->MPI_SOURCE), status->MPI_TAG,
                          status_bytes(status), take);
}
