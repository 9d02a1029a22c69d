/* Communicators: their members, an id that all members agree on without talking, and the numbering
 * of their messages. The caller holds the rank's lock. */
#pragma once

#include "agents/probe/mpi/abi.h"
#include "agents/probe/mpi/call.h"

struct comm {
    uint32_t id;
    bool named; /* false if we did not see it made, so that its id means nothing */
    bool inter, full;
    int rank, size;
    int peers;  /* the size of the group that ranks in calls refer to */
    int *world; /* their world ranks, or NULL if those are the same */
    uint64_t members;
    uint32_t collectives;
    unsigned users;        /* its handle, and requests */
    struct map channels;   /* by peer and class of tag: messages sent, and received */
    uint32_t renumberings; /* after each, the numbers of the requests then pending are void */
    struct open_receive *oldest, *newest;
    struct topology {
        bool known;
        int sources, targets; /* neighbours that send to this rank, and that it sends to */
        uint32_t source_bits; /* by rank in the communicator */
    } topology;
    struct map children; /* by members: communicators made from it */
    uint32_t label;      /* of a file */
    /* Of a window: */
    struct map locks; /* that this rank holds, by target: since when, and 1 if exclusive */
    struct epoch {
        bool open;
        int size;
        int *world; /* the ranks, or NULL if they are 0, 1, 2 and so on */
    } access, exposure;
};

enum { SENT_COUNT, RECEIVED_COUNT }; /* in a channel */

extern PRIVATE struct comm comm_world;

/* The first is for any rank, the second once it has MPI_COMM_SELF. */
void comms_begin(struct shared *shared);
void comms_name_self(void);

struct comm *comm_look_up(MPI_Comm handle);
uint32_t *comm_add_channel(struct comm *comm, uint64_t key);
void comm_release(struct comm *comm);

/* Notes a new communicator, which may be MPI_COMM_NULL. A `duplicate` is described from its parent,
 * as MPI must not be asked about one of MPI_Comm_idup yet. */
void comm_made(struct comm *parent, MPI_Comm handle, bool duplicate);

/* Another thread may get the handle anew before MPI_Comm_free returns, so the caller asks
 * beforehand what it stands for. */
struct comm *comm_known(MPI_Comm handle);
void comm_freed(MPI_Comm handle, const struct comm *comm);

/* The communicator that stands for a window or a file; NULL if we did not see that made. */
struct comm *comm_object_made(struct comm *parent, uint64_t key);
struct comm *comm_of_object(uint64_t key);
void comm_object_freed(uint64_t key);

/* The id for the transfers of a request that is matched once and for all: the `number`-th of its
 * kind in the communicator. */
uint32_t comm_part_id(const struct comm *comm, enum record_kind kind, uint32_t number);

/* Counts the partitioned requests of that kind for a world rank and a tag. Gives this one's id, or
 * false if it cannot be numbered. */
bool comm_partitioned_id(struct comm *comm, enum record_kind kind, int peer, int tag, uint32_t *id);

/* Returns the hash of a group's world ranks, and the ranks unless they are 0, 1, 2 and so on. */
uint64_t group_translate(MPI_Group group, int *size, int **ranks);

const struct topology *comm_topology(struct comm *comm, MPI_Comm handle);

/* NULL only without memory. */
HOT struct comm *comm_find(MPI_Comm handle)
{
    return RARELY(handle != MPI_COMM_WORLD) ? comm_look_up(handle) : &comm_world;
}

/* NO_RANK for a process of another world. */
HOT int comm_world_rank(const struct comm *comm, int peer)
{
    return RARELY(peer < 0 || peer >= comm->peers) ? NO_RANK
           : comm->world                           ? comm->world[peer]
                                                   : peer;
}

/* The counts of messages sent to and received from a world rank; NULL if they cannot be
 * numbered. */
HOT uint32_t *comm_channel(struct comm *comm, int peer, int tag)
{
    if (RARELY(peer < 0 || !comm->named))
        return NULL;
    uint64_t key = (uint64_t)(peer + 1) << 16 | (uint32_t)tag % TAG_CLASSES;
    struct slot *slot = map_find(&comm->channels, key);
    return RARELY(!slot) ? comm_add_channel(comm, key) : slot->counts;
}

/* The communicator of a call that may block. Another thread may free it meanwhile, so with threads
 * it is looked up beforehand and kept alive. These two take the lock themselves. */
struct held_comm {
    MPI_Comm handle;
    struct comm *comm;
};

HOT struct held_comm comm_hold(const struct call *call, MPI_Comm handle)
{
    struct comm *comm = NULL;
    if (!call->quick && rank.threaded && handle != MPI_COMM_WORLD) {
        rank_lock();
        if ((comm = comm_known(handle)))
            comm->users++;
        rank_unlock();
    }
    return (struct held_comm){handle, comm};
}

HOT void comm_let_go(const struct held_comm *held)
{
    if (RARELY(held->comm)) {
        rank_lock();
        comm_release(held->comm);
        rank_unlock();
    }
}
