#include "agents/probe/mpi/collectives.h"

static int part_count(enum spread spread, struct comm *comm, MPI_Comm handle)
{
    if (spread == SPREAD_MEMBERS)
        return comm->size;
    if (spread == SPREAD_PEERS)
        return comm->peers;
    const struct topology *topology = comm_topology(comm, handle);
    return spread == SPREAD_SOURCES ? topology->sources : topology->targets;
}

static MPI_Count count_of(const struct volume *volume, int part)
{
    return volume->counts ? volume->counts[part] : volume->large_counts[part];
}

uint64_t volume_bytes(struct volume volume, struct comm *comm, MPI_Comm handle)
{
    if (volume.spread == SPREAD_OWN)
        return bytes_of(count_of(&volume, comm->rank), volume.type);
    int parts = part_count(volume.spread, comm, handle);
    if (!volume.counts && !volume.large_counts)
        return parts ? (uint64_t)parts * bytes_of(volume.count, volume.type) : 0;
    uint64_t bytes = 0, items = 0;
    for (int i = 0; i < parts; i++) {
        if (volume.types)
            bytes += bytes_of(count_of(&volume, i), volume.types[i]);
        else if (volume.fortran_types)
            bytes += bytes_of(count_of(&volume, i), PMPI_Type_f2c(volume.fortran_types[i]));
        else
            items += (uint64_t)count_of(&volume, i);
    }
    return items ? items * bytes_of(1, volume.type) : bytes;
}

/* The members make such operations in one order, but may start them in any. So each has an id of
 * its own, under which its starts are numbered. */
void collective_prepared(struct call *call, struct comm *comm, MPI_Comm handle, enum shape shape,
                         int root, struct volume sent, struct volume received, MPI_Request request)
{
    if (!comm)
        return;
    collective_weigh(call, comm, handle, shape, root, sent, received);
    struct record start = {
        .kind = RECORD_COLLECTIVE,
        .flags = collective_can_match(comm, shape) ? RECORD_NUMBERED : 0,
        .shape = (uint8_t)shape,
        .comm = comm_part_id(comm, RECORD_COLLECTIVE, comm->collectives),
        .peer = shape_is_rooted(shape) ? comm_world_rank(comm, root) : NO_RANK,
        .size = comm->size,
        .member = comm->rank,
        .neighbours = shape == SHAPE_Neighbours ? comm_topology(comm, handle)->source_bits : 0};
    request_repeats(request, &start, call->sent, call->received);
    struct volume nothing = {.spread = SPREAD_ONE};
    collective_called(call, comm, handle, SHAPE_AllToAll, 0, nothing, nothing, MPI_REQUEST_NULL);
}
