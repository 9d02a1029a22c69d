#include "agents/probe/mpi/comms.h"

#include "agents/probe/mpi/world.h"
#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

enum { CHANNEL_LIMIT = 1 << 17 }; /* at most 8 MiB of tables */

struct comm comm_world;
static struct map comms; /* by handle */
static size_t channel_count;
static uint8_t *groups;

uint64_t group_translate(MPI_Group group, int *size, int **ranks)
{
    MPI_Group world = world_group();
    PMPI_Group_size(group, size);
    int *own = quiet_calloc((size_t)*size + 1, sizeof *own);
    *ranks = quiet_calloc((size_t)*size + 1, sizeof **ranks);
    uint64_t hash = 0;
    bool same = true;
    if (own && *ranks) {
        for (int i = 0; i < *size; i++)
            own[i] = i;
        PMPI_Group_translate_ranks(group, *size, own, world, *ranks);
        for (int i = 0; i < *size; i++) {
            (*ranks)[i] = (*ranks)[i] == MPI_UNDEFINED ? NO_RANK : (*ranks)[i];
            same = same && (*ranks)[i] == i;
            hash = hash_add(hash, (uint64_t)(*ranks)[i]);
        }
    } else {
        *size = 0;
    }
    if (same) {
        free(*ranks);
        *ranks = NULL;
    }
    free(own);
    PMPI_Group_free(&world);
    return hash;
}

static void describe(struct comm *comm, MPI_Comm handle)
{
    MPI_Group group;
    int inter = 0;
    PMPI_Comm_rank(handle, &comm->rank);
    PMPI_Comm_test_inter(handle, &inter);
    PMPI_Comm_group(handle, &group);
    comm->members = group_translate(group, &comm->size, &comm->world);
    PMPI_Group_free(&group);
    comm->peers = comm->size;
    comm->inter = inter;
    if (inter) {
        free(comm->world);
        PMPI_Comm_remote_group(handle, &group);
        comm->members +=
            group_translate(group, &comm->peers, &comm->world); /* alike on both sides */
        PMPI_Group_free(&group);
    }
}

static void copy(struct comm *comm, const struct comm *parent)
{
    comm->inter = parent->inter;
    comm->rank = parent->rank;
    comm->size = parent->size;
    comm->members = parent->members;
    if (parent->world)
        comm->world = quiet_calloc((size_t)parent->peers, sizeof *comm->world);
    if (parent->world && comm->world)
        memcpy(comm->world, parent->world, (size_t)parent->peers * sizeof *comm->world);
    comm->peers = parent->world && !comm->world ? 0 : parent->peers;
}

static void name(struct comm *comm, uint64_t origin)
{
    uint32_t group = comm->members % GROUP_KEYS;
    comm->id = (uint32_t)hash_add(origin, comm->members) / GROUP_KEYS * GROUP_KEYS + group;
    comm->named = true;
    groups[group] = 1;
}

static struct comm *add(uint64_t key)
{
    comm_object_freed(
        key); /* if it was freed behind our back, or its freeing has not returned yet */
    struct comm *comm = quiet_calloc(1, sizeof *comm);
    struct slot *slot = comm ? map_add(&comms, key) : NULL;
    if (!slot) {
        free(comm);
        return NULL;
    }
    comm->users = 1;
    return slot->pointer = comm;
}

void comms_begin(struct shared *shared)
{
    groups = shared->groups;
    comm_world.users = 1;
    MPI_Group world = world_group();
    PMPI_Group_rank(world, &comm_world.rank);
    PMPI_Group_size(world, &comm_world.size);
    PMPI_Group_free(&world);
    comm_world.peers = comm_world.size;
    name(&comm_world, 0);
}

void comms_name_self(void)
{
    struct comm *self = comm_look_up(MPI_COMM_SELF);
    if (self)
        name(self, 1);
}

struct comm *comm_look_up(MPI_Comm handle)
{
    const struct slot *slot = map_find(&comms, (uint64_t)handle);
    if (slot)
        return slot->pointer;
    struct comm *comm = add(HANDLE_KEY(handle));
    if (comm)
        describe(comm, handle);
    return comm;
}

static void name_child(struct comm *comm, struct comm *parent)
{
    struct slot *made = map_find(&parent->children, comm->members | 1);
    if (!made && parent->children.count < CHANNEL_LIMIT)
        made = map_add(&parent->children, comm->members | 1);
    if (made && parent->named)
        name(comm, hash_add(parent->id, made->counts[0]++));
}

struct comm *comm_object_made(struct comm *parent, uint64_t key)
{
    struct comm *comm = parent && key ? add(key) : NULL;
    if (comm) {
        copy(comm, parent);
        name_child(comm, parent);
    }
    return comm;
}

void comm_made(struct comm *parent, MPI_Comm handle, bool duplicate)
{
    if (!parent || handle == MPI_COMM_NULL)
        return;
    if (duplicate) {
        comm_object_made(parent, HANDLE_KEY(handle));
        return;
    }
    struct comm *comm = add(HANDLE_KEY(handle));
    if (comm) {
        describe(comm, handle);
        name_child(comm, parent);
    }
}

struct comm *comm_of_object(uint64_t key)
{
    const struct slot *slot = map_find(&comms, key);
    return slot ? slot->pointer : NULL;
}

struct comm *comm_known(MPI_Comm handle)
{
    return comm_of_object(HANDLE_KEY(handle));
}

void comm_object_freed(uint64_t key)
{
    struct slot *slot = map_find(&comms, key);
    if (!slot)
        return;
    comm_release(slot->pointer);
    map_remove(&comms, slot);
}

void comm_freed(MPI_Comm handle, const struct comm *comm)
{
    if (comm_known(handle) == comm)
        comm_object_freed(HANDLE_KEY(handle));
}

void comm_release(struct comm *comm)
{
    if (--comm->users)
        return;
    channel_count -= comm->channels.count;
    map_clear(&comm->channels);
    map_clear(&comm->children);
    map_clear(&comm->locks);
    free(comm->access.world);
    free(comm->exposure.world);
    free(comm->world);
    free(comm);
}

/* A channel that missed a message could never be numbered rightly, so a communicator that once
 * found no room adds no more. */
uint32_t *comm_add_channel(struct comm *comm, uint64_t key)
{
    struct slot *slot =
        channel_count < CHANNEL_LIMIT && !comm->full ? map_add(&comm->channels, key) : NULL;
    comm->full = !slot;
    channel_count += slot != NULL;
    return slot ? slot->counts : NULL;
}

uint32_t comm_part_id(const struct comm *comm, enum record_kind kind, uint32_t number)
{
    uint32_t hash = (uint32_t)hash_add(hash_add(comm->id, kind), number);
    return hash / GROUP_KEYS * GROUP_KEYS + comm->id % GROUP_KEYS;
}

/* They match only each other, so they have channels of their own. */
bool comm_partitioned_id(struct comm *comm, enum record_kind kind, int peer, int tag, uint32_t *id)
{
    if (peer < 0 || !comm->named)
        return false;
    uint64_t key = 1ULL << 63 | (uint64_t)peer << 32 | (uint32_t)tag;
    struct slot *slot = map_find(&comm->channels, key);
    uint32_t *counts = slot ? slot->counts : comm_add_channel(comm, key);
    if (counts)
        *id = comm_part_id(comm, RECORD_SEND,
                           counts[kind == RECORD_SEND ? SENT_COUNT : RECEIVED_COUNT]++);
    return counts;
}

/* Returns the ranks that send to this one; the caller frees them. */
static int *neighbours(struct topology *topology, const struct comm *comm, MPI_Comm handle)
{
    int kind = MPI_UNDEFINED, weighted = 0, dimensions = 0;
    PMPI_Topo_test(handle, &kind);
    if (kind == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors_count(handle, &topology->sources, &topology->targets, &weighted);
    else if (kind == MPI_GRAPH)
        PMPI_Graph_neighbors_count(handle, comm->rank, &topology->sources);
    else if (kind == MPI_CART && PMPI_Cartdim_get(handle, &dimensions) == MPI_SUCCESS)
        topology->sources = 2 * dimensions;
    if (kind != MPI_DIST_GRAPH)
        topology->targets = topology->sources;
    size_t in = (size_t)topology->sources, out = (size_t)topology->targets;
    int *ranks = quiet_calloc(2 * (in + out) + 1, sizeof *ranks);
    if (ranks && kind == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors(handle, topology->sources, ranks, ranks + in, topology->targets,
                                  ranks + 2 * in, ranks + 2 * in + out);
    else if (ranks && kind == MPI_GRAPH)
        PMPI_Graph_neighbors(handle, comm->rank, topology->sources, ranks);
    for (size_t i = 0; ranks && i < (size_t)dimensions; i++)
        PMPI_Cart_shift(handle, (int)i, 1, &ranks[2 * i], &ranks[2 * i + 1]);
    return ranks;
}

const struct topology *comm_topology(struct comm *comm, MPI_Comm handle)
{
    struct topology *topology = &comm->topology;
    if (topology->known || comm_known(handle) != comm)
        return topology;
    int *ranks = neighbours(topology, comm, handle);
    for (int i = 0; ranks && i < topology->sources; i++)
        if (ranks[i] >= 0 && ranks[i] < NEIGHBOUR_BITS)
            topology->source_bits |= 1U << ranks[i];
    free(ranks);
    topology->known = true;
    return topology;
}
