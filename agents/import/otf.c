/* Reads an OTF archive, as VampirTrace writes it. */
#ifdef HAVE_OTF
#include "agents/import/otf_files.h"
#include "agents/import/trace.h"
#include "base/arena.h"
#include "base/scratch.h"
#include "base/table.h"

#include <otf.h>
#include <string.h>

enum { OPEN_FILES = 64, BUFFER = 1 << 16, STRIDE = 1 << 16 };
enum kind { PROCESS, GROUP, FUNCTION, FAMILY, COLLECTIVE, SOURCE, SOURCE_FILE };

/* Each kind has its own use for these. */
struct definition {
    enum kind kind;
    uint32_t self, first, second;
    const char *name;
    const uint32_t *members;
    size_t count;

    struct location *location;
    struct region *region;
    struct comm *comm;
    int rank;
    bool open; /* it has begun, and not ended */
};

struct archive {
    struct replay *trace;
    struct arena arena;
    struct table definitions;
    double tick;
    uint64_t origin;
    bool started;
    struct comm *world;
};

struct unpacked {
    const char *anchor;
    char *folder, *stem; /* of the copy */
};

static struct definition *find(const struct archive *archive, enum kind kind, uint32_t self)
{
    return table_get(&archive->definitions, (uint64_t)kind << 32 | self);
}

static int keep(struct archive *archive, struct definition definition)
{
    definition.name = arena_strdup(&archive->arena, definition.name ? definition.name : "");
    definition.members = arena_copy(&archive->arena, definition.members,
                                    definition.count * sizeof *definition.members);
    definition.rank = NO_RANK;
    table_put(&archive->definitions, (uint64_t)definition.kind << 32 | definition.self,
              arena_copy(&archive->arena, &definition, sizeof definition));
    return OTF_RETURN_OK;
}

static int play(struct archive *archive, uint64_t time, uint32_t process, struct event event)
{
    const struct definition *thread = find(archive, PROCESS, process);
    archive->origin = archive->started ? archive->origin : time;
    archive->started = true;
    event.time = (double)(int64_t)(time - archive->origin) * archive->tick;
    if (thread && thread->location)
        trace_event(archive->trace, thread->location, &event);
    return OTF_RETURN_OK;
}

static int rank_of(const struct archive *archive, uint32_t process)
{
    const struct definition *thread = find(archive, PROCESS, process);
    return thread ? thread->rank : NO_RANK;
}

static struct comm *comm_of(const struct archive *archive, uint32_t group)
{
    const struct definition *found = find(archive, GROUP, group);
    return found ? found->comm : archive->world;
}

/* Copies to and from a GPU may be written as messages. */
static int play_message(struct archive *archive, uint64_t time, enum event_type type, uint32_t own,
                        uint32_t other, uint32_t group, uint32_t tag, uint32_t bytes)
{
    struct event event = {.type = type,
                          .comm = comm_of(archive, group),
                          .peer = rank_of(archive, other),
                          .tag = (int32_t)tag,
                          .bytes = bytes};
    return event.peer < 0 ? OTF_RETURN_OK : play(archive, time, own, event);
}

static int play_collective(struct archive *archive, uint64_t time, uint32_t process,
                           uint32_t operation, uint32_t group, uint32_t root, uint64_t bytes)
{
    static const enum shape shapes[] = {[OTF_COLLECTIVE_TYPE_UNKNOWN] = SHAPE_AllToAll,
                                        [OTF_COLLECTIVE_TYPE_BARRIER] = SHAPE_Barrier,
                                        [OTF_COLLECTIVE_TYPE_ONE2ALL] = SHAPE_FromRoot,
                                        [OTF_COLLECTIVE_TYPE_ALL2ONE] = SHAPE_ToRoot,
                                        [OTF_COLLECTIVE_TYPE_ALL2ALL] = SHAPE_AllToAll};
    const struct definition *known = find(archive, COLLECTIVE, operation);
    enum shape shape = known && strcasestr(known->name, "scan")
                           ? SHAPE_Scan
                           : shapes[known && known->first < COUNT_OF(shapes) ? known->first : 0];
    return play(archive, time, process,
                (struct event){.type = EVENT_COLLECTIVE,
                               .comm = comm_of(archive, group),
                               .tag = (int32_t)shape,
                               .bytes = bytes,
                               .peer = shape == SHAPE_FromRoot || shape == SHAPE_ToRoot
                                           ? rank_of(archive, root)
                                           : NO_RANK});
}

// NOLINTBEGIN(misc-unused-parameters): OTF sets the parameters
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define HANDLER(name, ...) static int name(void *data, __VA_ARGS__, OTF_KeyValueList *list)

HANDLER(on_clock, uint32_t stream, uint64_t resolution)
{
    ((struct archive *)data)->tick = resolution ? 1 / (double)resolution : 0;
    return OTF_RETURN_OK;
}

HANDLER(on_process, uint32_t stream, uint32_t self, const char *name, uint32_t parent)
{
    return keep(data, (struct definition){PROCESS, self, parent, .name = name});
}

HANDLER(on_group, uint32_t stream, uint32_t self, const char *name, uint32_t count,
        const uint32_t *members)
{
    return keep(data,
                (struct definition){GROUP, self, .name = name, .members = members, .count = count});
}

HANDLER(on_function, uint32_t stream, uint32_t self, const char *name, uint32_t family,
        uint32_t source)
{
    return keep(data, (struct definition){FUNCTION, self, family, source, .name = name});
}

HANDLER(on_family, uint32_t stream, uint32_t self, const char *name)
{
    return keep(data, (struct definition){FAMILY, self, .name = name});
}

HANDLER(on_operation, uint32_t stream, uint32_t self, const char *name, uint32_t type)
{
    return keep(data, (struct definition){COLLECTIVE, self, type, .name = name});
}

HANDLER(on_source, uint32_t stream, uint32_t self, uint32_t file, uint32_t line)
{
    return keep(data, (struct definition){SOURCE, self, file, .second = line & INT32_MAX});
}

HANDLER(on_source_file, uint32_t stream, uint32_t self, const char *name)
{
    return keep(data, (struct definition){SOURCE_FILE, self, .name = name});
}

HANDLER(on_enter, uint64_t time, uint32_t function, uint32_t process, uint32_t source)
{
    const struct definition *entered = find(data, FUNCTION, function),
                            *line = source ? find(data, SOURCE, source) : NULL;
    return play(data, time, process,
                (struct event){.type = EVENT_ENTER,
                               .number = line ? (int32_t)line->second : 0,
                               .region = entered ? entered->region
                                                 : trace_region(((struct archive *)data)->trace, "",
                                                                NULL, 0, REGION_IGNORED)});
}

HANDLER(on_leave, uint64_t time, uint32_t function, uint32_t process, uint32_t source)
{
    return play(data, time, process, (struct event){.type = EVENT_LEAVE});
}

HANDLER(on_send, uint64_t time, uint32_t sender, uint32_t receiver, uint32_t group, uint32_t tag,
        uint32_t bytes, uint32_t source)
{
    return play_message(data, time, EVENT_SEND, sender, receiver, group, tag, bytes);
}

HANDLER(on_receive, uint64_t time, uint32_t receiver, uint32_t sender, uint32_t group, uint32_t tag,
        uint32_t bytes, uint32_t source)
{
    return play_message(data, time, EVENT_RECEIVE, receiver, sender, group, tag, bytes);
}

HANDLER(on_old_collective, uint64_t time, uint32_t process, uint32_t operation, uint32_t group,
        uint32_t root, uint32_t sent, uint32_t received, uint64_t duration, uint32_t source)
{
    return play_collective(data, time, process, operation, group, root,
                           sent > received ? sent : received);
}

HANDLER(on_collective, uint64_t time, uint32_t process, uint32_t operation, uint64_t id,
        uint32_t group, uint32_t root, uint64_t sent, uint64_t received, uint32_t source)
{
    return play_collective(data, time, process, operation, group, root,
                           sent > received ? sent : received);
}

static int set_open(struct archive *archive, uint64_t time, uint32_t process, bool open)
{
    struct definition *thread = find(archive, PROCESS, process);
    if (thread)
        thread->open = open;
    return play(archive, time, process, (struct event){.type = EVENT_MOMENT});
}

HANDLER(on_begin, uint64_t time, uint32_t process)
{
    return set_open(data, time, process, true);
}

HANDLER(on_end, uint64_t time, uint32_t process)
{
    return set_open(data, time, process, false);
}

#pragma GCC diagnostic pop
// NOLINTEND(misc-unused-parameters)

static OTF_HandlerArray *open_handlers(struct archive *archive)
{
    OTF_HandlerArray *handlers = OTF_HandlerArray_open();
#define ON(record, handler)                                                                        \
    OTF_HandlerArray_setHandler(handlers, (OTF_FunctionPointer *)(void (*)(void))(handler),        \
                                OTF_##record##_RECORD);                                            \
    OTF_HandlerArray_setFirstHandlerArg(handlers, archive, OTF_##record##_RECORD)
    ON(DEFTIMERRESOLUTION, on_clock);
    ON(DEFPROCESS, on_process);
    ON(DEFPROCESSGROUP, on_group);
    ON(DEFFUNCTION, on_function);
    ON(DEFFUNCTIONGROUP, on_family);
    ON(DEFCOLLOP, on_operation);
    ON(DEFSCL, on_source);
    ON(DEFSCLFILE, on_source_file);
    ON(ENTER, on_enter);
    ON(LEAVE, on_leave);
    ON(SEND, on_send);
    ON(RECEIVE, on_receive);
    ON(COLLOP, on_old_collective);
    ON(BEGINCOLLOP, on_collective);
    ON(BEGINPROCESS, on_begin);
    ON(ENDPROCESS, on_end);
    return handlers;
}

/* VampirTrace names its groups of functions, and those of OpenMP after their directives. */
static enum region_role role_of(const char *name, const char *family)
{
    if (strncmp(family, "MPI", strlen("MPI")) == 0)
        return REGION_MPI;
    if (strncmp(family, "OMP", strlen("OMP")) != 0)
        return strcmp(name, "user") == 0 ? REGION_IGNORED : REGION_FUNCTION;
    if (strstr(name, "barrier"))
        return REGION_BARRIER;
    if ((strstr(name, "critical") && !strstr(name, "sblock")) || strstr(name, "omp_set_"))
        return REGION_LOCK;
    return strcmp(family, "OMP-PREG") == 0 ? REGION_PARALLEL : REGION_IGNORED;
}

static void define_function(struct archive *archive, struct definition *function)
{
    const struct definition *family = find(archive, FAMILY, function->first),
                            *source = find(archive, SOURCE, function->second);
    const struct definition *file = source ? find(archive, SOURCE_FILE, source->first) : NULL;
    function->region = trace_region(archive->trace, function->name, file ? file->name : NULL,
                                    source ? (int)source->second : 0,
                                    role_of(function->name, family ? family->name : ""));
}

static struct comm *define_comm(struct archive *archive, const struct definition *group)
{
    VEC(int) ranks = {0};
    for (size_t i = 0; i < group->count; i++)
        if (rank_of(archive, group->members[i]) >= 0)
            VEC_INCLUDE(ranks, rank_of(archive, group->members[i]));
    struct comm *comm = trace_comm(archive->trace, ranks.items, ranks.count, NULL, 0, true);
    VEC_FREE(ranks);
    return comm;
}

static int compare_tokens(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* The processes without a parent are the ranks, in the order of their tokens. */
static void resolve(struct archive *archive)
{
    VEC(uint32_t) ranks = {0};
    TABLE_EACH (const struct definition, process, archive->definitions)
        if (process->kind == PROCESS && !find(archive, PROCESS, process->first))
            VEC_PUSH(ranks, process->self);
    VEC_SORT(ranks, compare_tokens);
    for (size_t i = 0; i < ranks.count; i++) {
        struct definition *process = find(archive, PROCESS, ranks.items[i]);
        process->rank = (int)i;
        process->location = trace_location(archive->trace, process->self, process->rank, NULL);
    }
    TABLE_EACH (struct definition, thread, archive->definitions) {
        if (thread->kind != PROCESS || thread->location || strstr(thread->name, "CUDA") ||
            strstr(thread->name, "GPU"))
            continue;
        thread->rank = rank_of(archive, thread->first);
        thread->location = trace_location(archive->trace, thread->first, NO_RANK, NULL);
    }
    archive->world =
        define_comm(archive, &(struct definition){.members = ranks.items, .count = ranks.count});
    TABLE_EACH (struct definition, definition, archive->definitions) {
        if (definition->kind == FUNCTION)
            define_function(archive, definition);
        else if (definition->kind == GROUP)
            definition->comm = define_comm(archive, definition);
    }
    VEC_FREE(ranks);
}

static int fail_in_stream(OTF_Reader *reader, const char *anchor, uint32_t process,
                          struct error *error)
{
    return error_set(error, "%.*s.%x.events: the file is cut short",
                     (int)(strlen(anchor) - strlen(".otf")), anchor,
                     OTF_MasterControl_mapReverse(OTF_Reader_getMasterControl(reader), process));
}

static int read_records(struct archive *archive, OTF_Reader *reader, struct import *import,
                        const char *anchor, struct error *error)
{
    OTF_HandlerArray *handlers = open_handlers(archive);
    OTF_Reader_setBufferSizes(reader, BUFFER);
    uint64_t count = OTF_Reader_readDefinitions(reader, handlers), least = 0, now = 0, most = 0;
    bool defined = count != OTF_READ_ERROR && archive->tick > 0, going = defined;
    if (defined)
        resolve(archive);
    OTF_Reader_setRecordLimit(reader, STRIDE);
    for (import->events = 0;
         going && (count = OTF_Reader_readEvents(reader, handlers)) && count != OTF_READ_ERROR;) {
        import->events += (int64_t)count;
        OTF_Reader_eventBytesProgress(reader, &least, &now, &most);
        going = trace_advance(archive->trace, (double)now / (double)most);
    }
    OTF_HandlerArray_close(handlers);
    if (!defined || count == OTF_READ_ERROR)
        return error_set(error, "%s: the archive's %s are damaged", anchor,
                         defined ? "events" : "definitions");
    TABLE_EACH (const struct definition, process, archive->definitions)
        if (process->open && going)
            return fail_in_stream(reader, anchor, process->self, error);
    return 0;
}

static int read_otf(struct replay *trace, struct import *import, const void *source,
                    struct error *error)
{
    const struct unpacked *unpacked = source;
    const char *anchor = unpacked->anchor;
    struct archive archive = {.trace = trace, .tick = 1e-6}; /* OTF's default */
    OTF_FileManager *files = OTF_FileManager_open(OPEN_FILES);
    OTF_Reader *reader = OTF_Reader_open(unpacked->stem, files);
    int result = reader ? read_records(&archive, reader, import, anchor, error)
                        : error_set(error, "%s: the file is damaged", anchor);
    if (reader)
        OTF_Reader_close(reader);
    OTF_FileManager_close(files);
    table_free(&archive.definitions);
    arena_free(&archive.arena);
    return result;
}

static int unpack_streams(const struct unpacked *unpacked, const char *stem, struct error *error)
{
    if (otf_unpack(stem, "otf", unpacked->folder, false, error) < 0 ||
        otf_unpack(stem, "0.def", unpacked->folder, false, error) < 0)
        return -1;
    OTF_FileManager *files = OTF_FileManager_open(1);
    OTF_MasterControl *master = OTF_MasterControl_new(files);
    int result = OTF_MasterControl_read(master, unpacked->stem)
                     ? 0
                     : error_set(error, "%s: the file is damaged", unpacked->anchor);
    for (uint32_t i = 0; result == 0 && i < OTF_MasterControl_getCount(master); i++) {
        uint32_t stream = OTF_MasterControl_getEntryByIndex(master, i)->argument;
        char *events = xprintf("%x.events", stream), *definitions = xprintf("%x.def", stream);
        result = otf_unpack(stem, events, unpacked->folder, false, error);
        if (result == 0 && stream)
            result = otf_unpack(stem, definitions, unpacked->folder, true, error);
        free(events);
        free(definitions);
    }
    OTF_MasterControl_close(master);
    OTF_FileManager_close(files);
    return result;
}

int import_otf(struct import *import, const char *anchor, struct error *error)
{
    struct unpacked unpacked = {.anchor = anchor, .folder = scratch_create(error)};
    if (!unpacked.folder)
        return -1;
    unpacked.stem = xprintf("%s/trace", unpacked.folder);
    char *stem = xprintf("%.*s", (int)(strlen(anchor) - strlen(".otf")), anchor);
    int result = unpack_streams(&unpacked, stem, error) < 0
                     ? -1
                     : trace_import(import, anchor, read_otf, &unpacked, error);
    free(stem);
    free(unpacked.stem);
    scratch_destroy(unpacked.folder);
    return result;
}
#endif
