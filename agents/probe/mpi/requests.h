/* Follows requests and matched messages from the call that starts them to the one that completes
 * them. Handles that we did not see made, such as those of MPI-IO, are ignored. The caller holds
 * the rank's lock, except where it says otherwise. */
#pragma once

#include "agents/probe/mpi/messages.h"

/* `has_self` tells whether there is MPI_COMM_SELF. */
void requests_begin(bool has_self);

/* A send or receive that starts now or, if `persistent`, with each MPI_Start. */
void request_made(struct call *call, MPI_Request handle, enum record_kind kind,
                  MPI_Comm communicator, int peer, int tag, uint64_t bytes, bool persistent);

/* One side of a message, as a call's arguments give it. */
struct envelope {
    int peer, tag;
    uint64_t bytes;
};

/* A send and a receive that start now, and have one handle. */
void request_exchanges(struct call *call, MPI_Request handle, MPI_Comm communicator,
                       struct envelope out, struct envelope in);

/* A persistent collective. Its starts are recorded like `start`, and numbered from 0. */
void request_repeats(MPI_Request handle, const struct record *start, uint64_t sent,
                     uint64_t received);

/* A partitioned transfer is one message for each MPI_Start. It counts as sent when its last
 * partition is ready, for the receiver cannot finish before. */
void request_partitioned(MPI_Request handle, enum record_kind kind, MPI_Comm communicator,
                         int partitions, struct envelope envelope);
void partitions_ready(struct call *call, MPI_Request handle, int count);
void partition_arrived(struct call *call, MPI_Request handle);

/* MPI may replace a persistent request whose last send is still under way. */
void request_started(struct call *call, MPI_Request before, MPI_Request after);

/* A transfer that has been recorded as started; `comm` is NULL for a collective. Returns NULL for a
 * handle that needs no following. */
struct request *request_follow(uint64_t handle, const struct record *transfer, struct comm *comm);

/* `handle` is what the request was before the call. */
void request_completed(struct call *call, MPI_Request handle, const MPI_Status *status);

/* A call that completes several tells of all first, if receives are open. */
void request_arrived(MPI_Request handle, const MPI_Status *status);
void request_cancelling(MPI_Request handle);

/* To be called before MPI frees the request, without the lock. */
void request_freeing(struct shared *shared, MPI_Request handle);

/* `message` is MPI_MESSAGE_NULL unless the probe took the message out of matching. */
void message_probed(struct call *call, struct comm *comm, const MPI_Status *status,
                    MPI_Message message);

/* The receipt of such a message; `handle` is MPI_REQUEST_NULL if it is complete. */
void message_claimed(struct call *call, MPI_Message message, MPI_Request handle);
