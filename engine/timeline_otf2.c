/* An archive's files and definitions. */
#ifdef HAVE_OTF2
#include "base/hash.h"
#include "base/version.h"
#include "engine/timeline_writer.h"

#include <math.h>
#include <string.h>

enum { EVENT_CHUNK = 1 << 20, DEFINITION_CHUNK = 4 << 20 };

/* Puts the value into the table unless its key is there, and returns its position. */
static uint32_t number_of(struct table *table, uint64_t key, const void *value, size_t size)
{
    size_t count = table->entries.count;
    uint64_t *entry = table_ensure(table, key, sizeof *entry + size);
    if (table->entries.count > count) {
        *entry = count;
        memcpy(entry + 1, value, size);
    }
    return (uint32_t)*entry;
}

static void *numbered(const struct table *table, size_t number)
{
    return (uint64_t *)table->entries.items[number].value + 1;
}

uint32_t writer_region(struct writer *writer, struct written_region region)
{
    uint64_t key = hash_add(hash_text(hash_text(region.role, region.name), region.path),
                            (uint64_t)region.line);
    return number_of(&writer->regions, key, &region, sizeof region);
}

uint32_t writer_line(struct writer *writer, const struct frame *frame)
{
    return number_of(&writer->lines, hash_text((uint64_t)frame->line, frame->path),
                     &(struct written_line){frame->path, frame->line}, sizeof(struct written_line));
}

uint32_t writer_comm(struct writer *writer, const struct record *record, int rank, bool world)
{
    uint32_t number = number_of(&writer->comms, record->comm, &(struct written_comm){0},
                                sizeof(struct written_comm));
    struct written_comm *comm = numbered(&writer->comms, number);
    comm->world |= world;
    if (record->kind != RECORD_COLLECTIVE || record->member < 0 || record->member >= record->size ||
        record->size > writer->step->size)
        return number;
    while (comm->members.count < (size_t)record->size)
        VEC_PUSH(comm->members, NO_RANK);
    comm->members.items[record->member] = rank;
    return number;
}

struct definitions {
    OTF2_GlobalDefWriter *out;
    struct table strings;
};

static OTF2_StringRef string(struct definitions *d, const char *text)
{
    size_t count = d->strings.entries.count;
    uint32_t number = number_of(&d->strings, hash_text(0, text), "", 0);
    if (d->strings.entries.count > count)
        OTF2_GlobalDefWriter_WriteString(d->out, number, text ? text : "");
    return number;
}

static void define_locations(struct writer *writer, struct definitions *d)
{
    const struct evidence *evidence = writer->model->evidence;
    struct arena *arena = &writer->model->arena;
    OTF2_StringRef machine = string(d, "machine"), node = string(d, "node");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(d->out, 0, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t i = 0; i < evidence->nodes.count; i++)
        OTF2_GlobalDefWriter_WriteSystemTreeNode(d->out, i + 1,
                                                 string(d, evidence->nodes.items[i].host), node, 0);
    VEC_EACH (rank, writer->step->ranks)
        OTF2_GlobalDefWriter_WriteLocationGroup(
            d->out, (uint32_t)(*rank)->index,
            string(d, arena_printf(arena, "%s %d", writer->step->world ? "MPI Rank" : "Process",
                                   (*rank)->number)),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, (uint32_t)(*rank)->process->node + 1,
            OTF2_UNDEFINED_LOCATION_GROUP);
    VEC_EACH (thread, writer->threads)
        OTF2_GlobalDefWriter_WriteLocation(
            d->out, thread->id,
            string(d, thread->id >> 32 ? arena_printf(arena, "Thread %d", (int)(thread->id >> 32))
                                       : "Master thread"),
            OTF2_LOCATION_TYPE_CPU_THREAD, thread->events, (uint32_t)thread->rank);
}

/* Events name world ranks, so a communicator of which not all members are known can have all ranks.
 */
static void define_comms(struct writer *writer, struct definitions *d)
{
    uint32_t size = (uint32_t)writer->step->size;
    uint64_t *all = xcalloc(size, sizeof *all), *some = xcalloc(size, sizeof *some);
    for (uint32_t i = 0; i < size; i++)
        all[i] = i;
    OTF2_GlobalDefWriter_WriteGroup(d->out, 0, string(d, ""), OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, size, all);
    for (uint32_t i = 0; i < writer->comms.entries.count; i++) {
        struct written_comm *comm = numbered(&writer->comms, i);
        uint32_t count = 0;
        VEC_EACH (member, comm->members)
            if (*member >= 0)
                some[count++] = (uint64_t)*member;
        bool whole = count && count == comm->members.count;
        OTF2_GlobalDefWriter_WriteGroup(d->out, i + 1, string(d, ""), OTF2_GROUP_TYPE_COMM_GROUP,
                                        OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_GLOBAL_MEMBERS,
                                        whole ? count : size, whole ? some : all);
        const char *name = comm->world ? "MPI_COMM_WORLD"
                                       : arena_printf(&writer->model->arena, "Communicator %u", i);
        OTF2_GlobalDefWriter_WriteComm(d->out, i, string(d, name), i + 1, OTF2_UNDEFINED_COMM,
                                       OTF2_COMM_FLAG_NONE);
        VEC_FREE(comm->members);
    }
    free(all);
    free(some);
}

static void define(struct writer *writer)
{
    struct definitions d = {.out = OTF2_Archive_GetGlobalDefWriter(writer->archive)};
    if (!d.out)
        return;
    OTF2_GlobalDefWriter_WriteClockProperties(d.out, 1000000000, 0, writer->end + 1,
                                              OTF2_UNDEFINED_TIMESTAMP);
    OTF2_StringRef none = string(&d, ""); /* the first, which events give as the program's name */
    OTF2_GlobalDefWriter_WriteAttribute(d.out, LINE_ATTRIBUTE, string(&d, "SOURCE_CODE_LOCATION"),
                                        none, OTF2_TYPE_SOURCE_CODE_LOCATION);
    define_locations(writer, &d);
    for (uint32_t i = 0; i < writer->regions.entries.count; i++) {
        const struct written_region *region = numbered(&writer->regions, i);
        OTF2_StringRef name = string(&d, region->name),
                       file = region->path ? string(&d, region->path) : OTF2_UNDEFINED_STRING;
        OTF2_GlobalDefWriter_WriteRegion(d.out, i, name, name, none, region->role, region->paradigm,
                                         OTF2_REGION_FLAG_NONE, file, (uint32_t)region->line, 0);
    }
    for (uint32_t i = 0; i < writer->lines.entries.count; i++) {
        const struct written_line *line = numbered(&writer->lines, i);
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(d.out, i, string(&d, line->path),
                                                     (uint32_t)line->line);
    }
    if (writer->step->world)
        define_comms(writer, &d);
    table_free_values(&d.strings);
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)data, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

/* The first error is the one that says most. */
static OTF2_ErrorCode keep_error(void *data, const char *file, uint64_t line, const char *function,
                                 OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    OTF2_ErrorCode *first = data;
    *first = *first != OTF2_SUCCESS || code < OTF2_SUCCESS ? *first : code;
    return code;
}

static void write_archive(struct writer *writer)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
    OTF2_Archive *archive = writer->archive;
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    if (OTF2_Archive_SetSerialCollectiveCallbacks(archive) != OTF2_SUCCESS)
        return;
    OTF2_Archive_SetCreator(archive, "Sounder " SOUNDER_VERSION);
    OTF2_Archive_OpenEvtFiles(archive);
    VEC_EACH (rank, writer->step->ranks)
        writer->origin = fmin(writer->origin, (*rank)->process->facts.started);
    VEC_EACH (rank, writer->step->ranks)
        timeline_write_rank(writer, *rank);
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    VEC_EACH (thread, writer->threads)
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, thread->id));
    OTF2_Archive_CloseDefFiles(archive);
    define(writer);
}

int timeline_write(const struct spool *spool, struct model *model, const struct step *step,
                   const char *folder, struct error *error)
{
    if (step->pool || step->ranks.count < (size_t)step->size)
        return error_set(error, "not all ranks were measured");
    OTF2_ErrorCode failure = OTF2_SUCCESS;
    OTF2_Error_RegisterCallback(keep_error, &failure);
    struct writer writer = {spool, model, step, .origin = INFINITY,
                            .archive = OTF2_Archive_Open(
                                folder, "traces", OTF2_FILEMODE_WRITE, EVENT_CHUNK,
                                DEFINITION_CHUNK, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE)};
    if (writer.archive) {
        write_archive(&writer);
        OTF2_Archive_Close(writer.archive);
    }
    OTF2_Error_RegisterCallback(NULL, NULL);
    table_free_values(&writer.regions);
    table_free_values(&writer.lines);
    table_free_values(&writer.comms);
    VEC_FREE(writer.threads);
    return failure == OTF2_SUCCESS ? 0 : error_set(error, "%s", OTF2_Error_GetDescription(failure));
}
#endif
