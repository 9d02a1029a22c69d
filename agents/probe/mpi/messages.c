#include "agents/probe/mpi/messages.h"

struct destination **destinations;
struct known_type known_types[64];

struct destination *destination_add(struct shared *shared, int peer)
{
    uint32_t count = shared->destination_count;
    if (count == DESTINATIONS) {
        shared->uncounted++;
        return NULL;
    }
    shared->destinations[count].rank = (uint64_t)peer;
    shared->destination_count = count + 1;
    return destinations[peer] = &shared->destinations[count];
}

uint64_t type_size(MPI_Datatype type, struct known_type *known)
{
    MPI_Count size = 0;
    if (!type || type == MPI_DATATYPE_NULL)
        return 0;
    PMPI_Type_size_x(type, &size);
    if (known->type != type) {
        int unused, combiner = MPI_UNDEFINED;
        PMPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner);
        *known = (struct known_type){type, combiner == MPI_COMBINER_NAMED ? (uint64_t)size : 0};
    }
    return (uint64_t)size;
}
