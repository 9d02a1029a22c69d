/* Counts, numbers and records collective operations. The caller holds the rank's lock. */
#pragma once

#include "agents/probe/mpi/requests.h"

/* For how many ranks a buffer has a part. */
enum spread {
    SPREAD_ONE,
    SPREAD_OWN,
    SPREAD_MEMBERS,
    SPREAD_PEERS,
    SPREAD_SOURCES,
    SPREAD_TARGETS
};

/* One side of a collective, as its arguments describe it. They may be garbage on a rank where MPI
 * ignores them, so they are only looked at where the operation's shape gives them a meaning. */
struct volume {
    enum spread spread;
    MPI_Count count;
    const int *counts;
    const MPI_Count *large_counts;
    MPI_Datatype type;
    const MPI_Datatype *types;
    const MPI_Fint *fortran_types;
};

uint64_t volume_bytes(struct volume volume, struct comm *comm, MPI_Comm handle);

HOT uint64_t side_bytes(struct volume volume, struct comm *comm, MPI_Comm handle)
{
    return volume.spread == SPREAD_ONE ? bytes_of(volume.count, volume.type)
                                       : volume_bytes(volume, comm, handle);
}

HOT bool shape_is_rooted(enum shape shape)
{
    return shape == SHAPE_FromRoot || shape == SHAPE_ToRoot;
}

/* Sets the call's bytes to what the operation moves on this rank. */
HOT void collective_weigh(struct call *call, struct comm *comm, MPI_Comm handle, enum shape shape,
                          int root, struct volume sent, struct volume received)
{
    bool rooted = shape_is_rooted(shape);
    bool is_root = comm->inter ? root == MPI_ROOT : root == comm->rank;
    if (rooted && root == MPI_PROC_NULL)
        return;
    if (!rooted || is_root == (shape == SHAPE_FromRoot))
        call->sent = side_bytes(sent, comm, handle);
    if (!rooted && sent.spread == SPREAD_ONE && received.spread == SPREAD_ONE)
        call->received = call->sent;
    else if (!rooted || is_root == (shape == SHAPE_ToRoot))
        call->received = side_bytes(received, comm, handle);
}

/* Between two groups, a rank does not wait for its own, which the wait states take for granted. */
HOT bool collective_can_match(const struct comm *comm, enum shape shape)
{
    return comm->named && !comm->inter &&
           (shape != SHAPE_Neighbours || comm->size <= NEIGHBOUR_BITS);
}

/* `request` is MPI_REQUEST_NULL if the operation is complete. */
HOT void collective_called(struct call *call, struct comm *comm, MPI_Comm handle, enum shape shape,
                           int root, struct volume sent, struct volume received,
                           MPI_Request request)
{
    if (RARELY(!comm))
        return;
    collective_weigh(call, comm, handle, shape, root, sent, received);
    uint8_t flags = RECORD_STARTS | (request == MPI_REQUEST_NULL ? RECORD_ENDS : 0) |
                    (collective_can_match(comm, shape) ? RECORD_NUMBERED : 0);
    struct record *record =
        transfer_record(call, RECORD_COLLECTIVE, flags, comm->id,
                        shape_is_rooted(shape) ? comm_world_rank(comm, root) : NO_RANK, comm->size,
                        call->sent > call->received ? call->sent : call->received);
    record->shape = (uint8_t)shape;
    record->number = comm->collectives++;
    record->member = comm->rank;
    if (shape == SHAPE_Neighbours)
        record->neighbours = comm_topology(comm, handle)->source_bits;
    if (request == MPI_REQUEST_NULL)
        call->delivered = call->sent;
    else
        request_follow(HANDLE_KEY(request), record, NULL);
}

/* An operation that starts with each MPI_Start. Making it is a collective operation itself. */
void collective_prepared(struct call *call, struct comm *comm, MPI_Comm handle, enum shape shape,
                         int root, struct volume sent, struct volume received, MPI_Request request);
