/* Messages and collectives as OTF2's events. */
#ifdef HAVE_OTF2
#include "base/hash.h"
#include "engine/timeline_writer.h"

#include <string.h>
#include <strings.h>

static OTF2_CollectiveOp operation_of(const struct address *site, const struct record *record)
{
    static const struct {
        const char *name;
        OTF2_CollectiveOp operation;
    } names[] = {
#define OPERATION(NAME) {#NAME, OTF2_COLLECTIVE_OP_##NAME}
        OPERATION(GATHER),         OPERATION(GATHERV),   OPERATION(SCATTER),
        OPERATION(SCATTERV),       OPERATION(ALLGATHER), OPERATION(ALLGATHERV),
        OPERATION(ALLTOALL),       OPERATION(ALLTOALLV), OPERATION(ALLTOALLW),
        OPERATION(REDUCE_SCATTER), OPERATION(EXSCAN),    OPERATION(REDUCE_SCATTER_BLOCK)};
    static const OTF2_CollectiveOp shapes[] = {[SHAPE_Barrier] = OTF2_COLLECTIVE_OP_BARRIER,
                                               [SHAPE_AllToAll] = OTF2_COLLECTIVE_OP_ALLREDUCE,
                                               [SHAPE_FromRoot] = OTF2_COLLECTIVE_OP_BCAST,
                                               [SHAPE_ToRoot] = OTF2_COLLECTIVE_OP_REDUCE,
                                               [SHAPE_Scan] = OTF2_COLLECTIVE_OP_SCAN};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(site->call + strlen("MPI_"), names[i].name) == 0)
            return names[i].operation;
    return shapes[record->shape % COUNT_OF(shapes)];
}

/* A record tells only when its request was started. Those of one call and kind are numbered in
 * turn. */
static uint64_t request_id(struct request_ids *ids, const struct record *record, bool at_end)
{
    uint64_t key = hash_add(record->posted, record->kind);
    bool alone = record->flags & RECORD_FIRST && record->flags & RECORD_LAST;
    uint64_t *counts = at_end || alone ? table_get(&ids->batches, key)
                                       : table_ensure(&ids->batches, key, 2 * sizeof *counts);
    return (key + (counts ? counts[at_end]++ : 0)) >> 1;
}

static void write_collective(OTF2_EvtWriter *out, struct request_ids *ids,
                             const struct address *site, const struct record *record, uint32_t comm,
                             bool at_end, uint64_t time)
{
    bool blocking = record->flags & RECORD_STARTS && record->flags & RECORD_ENDS;
    bool rooted =
        (record->shape == SHAPE_FromRoot || record->shape == SHAPE_ToRoot) && record->peer >= 0;
    uint32_t root = rooted ? (uint32_t)record->peer : OTF2_UNDEFINED_UINT32;
    if (blocking && !at_end)
        OTF2_EvtWriter_MpiCollectiveBegin(out, NULL, time);
    else if (blocking)
        OTF2_EvtWriter_MpiCollectiveEnd(out, NULL, time, operation_of(site, record), comm, root,
                                        record->bytes, record->bytes);
    else if (!at_end)
        OTF2_EvtWriter_NonBlockingCollectiveRequest(out, NULL, time,
                                                    request_id(ids, record, false));
    else
        OTF2_EvtWriter_NonBlockingCollectiveComplete(out, NULL, time, operation_of(site, record),
                                                     comm, root, record->bytes, record->bytes,
                                                     request_id(ids, record, true));
}

/* OTF2 has no events for probes, neighbourhood collectives, or what a window's calls stand for
 * here. */
void timeline_write_transfer(struct writer *writer, OTF2_EvtWriter *out, struct request_ids *ids,
                             const struct address *site, const struct record *record, int rank,
                             bool at_end, uint64_t time)
{
    bool starts = record->flags & RECORD_STARTS, ends = record->flags & RECORD_ENDS,
         collective = record->kind == RECORD_COLLECTIVE;
    if (!(at_end ? ends : starts) || record->kind == RECORD_PLAIN ||
        record->kind == RECORD_ACCESS ||
        (collective ? record->shape == SHAPE_Neighbours || !(record->flags & RECORD_NUMBERED)
                    : site->kind == KIND_OneSided))
        return;
    if (record->kind == RECORD_RECEIVE && !at_end) {
        if (!ends)
            OTF2_EvtWriter_MpiIrecvRequest(out, NULL, time, request_id(ids, record, false));
        return;
    }
    if (!collective && record->peer < 0)
        return;
    uint32_t comm = writer_comm(writer, record, rank, site->kind == KIND_Teardown),
             peer = (uint32_t)record->peer, tag = (uint32_t)record->tag;
    if (collective)
        write_collective(out, ids, site, record, comm, at_end, time);
    else if (record->kind == RECORD_RECEIVE && starts)
        OTF2_EvtWriter_MpiRecv(out, NULL, time, peer, comm, tag, record->bytes);
    else if (record->kind == RECORD_RECEIVE)
        OTF2_EvtWriter_MpiIrecv(out, NULL, time, peer, comm, tag, record->bytes,
                                request_id(ids, record, true));
    else if (!at_end && ends)
        OTF2_EvtWriter_MpiSend(out, NULL, time, peer, comm, tag, record->bytes);
    else if (!at_end)
        OTF2_EvtWriter_MpiIsend(out, NULL, time, peer, comm, tag, record->bytes,
                                request_id(ids, record, false));
    else if (!starts)
        OTF2_EvtWriter_MpiIsendComplete(out, NULL, time, request_id(ids, record, true));
}
#endif
