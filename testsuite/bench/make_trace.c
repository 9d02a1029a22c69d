/* Writes a made-up OTF2 trace with a known wait: make_trace FOLDER halo|ring RANKS STEPS [SKEW]
 *
 * In each step, rank 0 computes for WAIT longer than the others. With `halo`, each rank then
 * exchanges messages with both neighbours through requests, and all reduce a number. With `ring`,
 * one message passes down the ranks, and all meet at a barrier. Each rank's clock is SKEW
 * nanoseconds ahead of the one before. */
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORK = 20000,
    WAIT = 50000,
    CALL = 100,
    BYTES = 4096,
    CHUNK = 1 << 20
}; /* times are in nanoseconds */
enum { MAIN, SOLVE, EXTRA, SEND, RECV, ISEND, IRECV, WAITALL, ALLREDUCE, BARRIER, REGIONS };

static const char *const names[REGIONS] = {
    "main",      "solve",     "extra",       "MPI_Send",      "MPI_Recv",
    "MPI_Isend", "MPI_Irecv", "MPI_Waitall", "MPI_Allreduce", "MPI_Barrier"};

static OTF2_EvtWriter *out;
static uint64_t now;

static void enter(int region)
{
    OTF2_EvtWriter_Enter(out, NULL, now, (OTF2_RegionRef)region);
}

static void leave(int region, uint64_t time)
{
    OTF2_EvtWriter_Leave(out, NULL, now = time, (OTF2_RegionRef)region);
}

static void meet(int region, OTF2_CollectiveOp operation, uint64_t end)
{
    enter(region);
    OTF2_EvtWriter_MpiCollectiveBegin(out, NULL, now);
    OTF2_EvtWriter_MpiCollectiveEnd(out, NULL, end, operation, 0, OTF2_UNDEFINED_UINT32,
                                    region == BARRIER ? 0 : 8, region == BARRIER ? 0 : 8);
    leave(region, end);
}

static void halo(uint32_t rank, uint32_t ranks, uint64_t late)
{
    const uint32_t peers[] = {(rank + 1) % ranks, (rank + ranks - 1) % ranks};
    for (uint32_t i = 0; i < 2; i++) {
        enter(ISEND);
        OTF2_EvtWriter_MpiIsend(out, NULL, now, peers[i], 0, i, BYTES, i);
        leave(ISEND, now);
        enter(IRECV);
        OTF2_EvtWriter_MpiIrecvRequest(out, NULL, now, 2 + i);
        leave(IRECV, now);
    }
    enter(WAITALL);
    uint64_t end = (peers[0] && peers[1] ? now : late) + CALL;
    for (uint32_t i = 0; i < 2; i++) {
        OTF2_EvtWriter_MpiIsendComplete(out, NULL, end, i);
        OTF2_EvtWriter_MpiIrecv(out, NULL, end, peers[i], 0, 1 - i, BYTES, 2 + i);
    }
    leave(WAITALL, end);
    meet(ALLREDUCE, OTF2_COLLECTIVE_OP_ALLREDUCE, late + (uint64_t)2 * CALL);
}

static void ring(uint32_t rank, uint32_t ranks, uint64_t late)
{
    if (rank) {
        enter(RECV);
        OTF2_EvtWriter_MpiRecv(out, NULL, late, rank - 1, 0, 0, BYTES);
        leave(RECV, late);
    }
    if (rank + 1 < ranks) {
        enter(SEND);
        OTF2_EvtWriter_MpiSend(out, NULL, now, rank + 1, 0, 0, BYTES);
        leave(SEND, now);
    }
    meet(BARRIER, OTF2_COLLECTIVE_OP_BARRIER, late + (uint64_t)2 * CALL);
}

static void define(OTF2_GlobalDefWriter *definitions, uint32_t ranks, const uint64_t *events,
                   uint64_t length)
{
    uint64_t *members = calloc(ranks, sizeof *members);
    OTF2_GlobalDefWriter_WriteClockProperties(definitions, 1000000000, 0, length,
                                              OTF2_UNDEFINED_TIMESTAMP);
    for (uint32_t i = 0; i <= REGIONS; i++)
        OTF2_GlobalDefWriter_WriteString(definitions, i, i < REGIONS ? names[i] : "made_up.c");
    for (uint32_t i = 0; i < REGIONS; i++)
        OTF2_GlobalDefWriter_WriteRegion(definitions, i, i, i, i, OTF2_REGION_ROLE_FUNCTION,
                                         i < SEND ? OTF2_PARADIGM_COMPILER : OTF2_PARADIGM_MPI,
                                         OTF2_REGION_FLAG_NONE, REGIONS, 10 * i + 1, 0);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions, 0, MAIN, MAIN,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t i = 0; i < ranks; i++) {
        OTF2_GlobalDefWriter_WriteLocationGroup(definitions, i, MAIN,
                                                OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(definitions, members[i] = i, MAIN,
                                           OTF2_LOCATION_TYPE_CPU_THREAD, events[i], i);
    }
    OTF2_GlobalDefWriter_WriteGroup(definitions, 0, MAIN, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, ranks, members);
    OTF2_GlobalDefWriter_WriteGroup(definitions, 1, MAIN, OTF2_GROUP_TYPE_COMM_GROUP,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, ranks, members);
    OTF2_GlobalDefWriter_WriteComm(definitions, 0, MAIN, 1, OTF2_UNDEFINED_COMM,
                                   OTF2_COMM_FLAG_NONE);
    free(members);
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)data, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

int main(int argc, char **argv)
{
    if (argc < 5)
        return 2;
    uint32_t ranks = (uint32_t)strtoul(argv[3], NULL, 10);
    uint64_t steps = strtoull(argv[4], NULL, 10), skew = argc > 5 ? strtoull(argv[5], NULL, 10) : 0,
             *events = calloc(ranks, sizeof *events);
    OTF2_Archive *archive = OTF2_Archive_Open(argv[1], "traces", OTF2_FILEMODE_WRITE, CHUNK, CHUNK,
                                              OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &(OTF2_FlushCallbacks){.otf2_pre_flush = always_flush},
                                   NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        out = OTF2_Archive_GetEvtWriter(archive, rank);
        now = rank * skew;
        enter(MAIN);
        for (uint64_t step = 0; step < steps; step++) {
            uint64_t late = now + WORK + WAIT;
            enter(SOLVE);
            leave(SOLVE, now + WORK);
            if (!rank) {
                enter(EXTRA);
                leave(EXTRA, late);
            }
            (strcmp(argv[2], "halo") == 0 ? halo : ring)(rank, ranks, late);
        }
        leave(MAIN, now);
        OTF2_EvtWriter_GetNumberOfEvents(out, &events[rank]);
        OTF2_Archive_CloseEvtWriter(archive, out);
    }
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (uint32_t rank = 0; rank < ranks; rank++)
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, rank));
    OTF2_Archive_CloseDefFiles(archive);
    define(OTF2_Archive_GetGlobalDefWriter(archive), ranks, events, now);
    free(events);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
