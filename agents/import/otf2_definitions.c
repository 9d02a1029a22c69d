/* Definitions may come in any order and more than once, so all are kept before any is used. */
#ifdef HAVE_OTF2
#include "agents/import/otf2.h"

#include "agents/wire/demangle.h"

#include <string.h>

enum kind { STRING, HOST, PROCESS, REGION, GROUP, WORLD, COMM, WINDOW, MEMBER, METRIC };

/* Each kind has its own use for these. */
struct definition {
    enum kind kind;
    uint32_t self, name, first, second, line;
    uint8_t role, paradigm;
    bool flag;
    uint64_t *members;
    size_t count;
};

static uint64_t key_of(enum kind kind, uint64_t self)
{
    return (uint64_t)kind << 32 | (uint32_t)self;
}

static void *find(const struct archive *archive, enum kind kind, uint64_t self)
{
    return table_get(&archive->names, key_of(kind, self));
}

static const char *string_of(const struct archive *archive, uint32_t self)
{
    const struct definition *string = find(archive, STRING, self);
    return string ? (const char *)string->members : "";
}

static OTF2_CallbackCode keep(void *data, struct definition definition)
{
    struct archive *archive = data;
    table_put(&archive->names, key_of(definition.kind, definition.self),
              arena_copy(&archive->arena, &definition, sizeof definition));
    return OTF2_CALLBACK_SUCCESS;
}

// NOLINTBEGIN(misc-unused-parameters): OTF2 sets the parameters
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static OTF2_CallbackCode on_clock(void *data, uint64_t resolution, uint64_t offset, uint64_t length,
                                  uint64_t date)
{
    struct archive *archive = data;
    archive->tick = resolution ? 1 / (double)resolution : 0;
    archive->origin = offset;
    archive->length = length;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *data, OTF2_StringRef self, const char *text)
{
    return keep(data, (struct definition){
                          STRING, self,
                          .members = (void *)arena_strdup(&((struct archive *)data)->arena, text)});
}

static OTF2_CallbackCode on_host(void *data, OTF2_SystemTreeNodeRef self, OTF2_StringRef name,
                                 OTF2_StringRef class, OTF2_SystemTreeNodeRef parent)
{
    return keep(data, (struct definition){HOST, self, .name = name});
}

static OTF2_CallbackCode on_process(void *data, OTF2_LocationGroupRef self, OTF2_StringRef name,
                                    OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef host,
                                    OTF2_LocationGroupRef creator)
{
    return keep(data, (struct definition){PROCESS, self, .first = host});
}

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef self, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef process)
{
    struct stream *stream = table_ensure(&((struct archive *)data)->streams, self, sizeof *stream);
    *stream = (struct stream){
        .archive = data, .id = self, .type = type, .process = process, .promised = events};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *data, OTF2_RegionRef self, OTF2_StringRef name,
                                   OTF2_StringRef symbol, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t begin,
                                   uint32_t end)
{
    return keep(data, (struct definition){REGION, self, name, symbol, file, begin, role,
                                          .paradigm = paradigm});
}

static OTF2_CallbackCode on_group(void *data, OTF2_GroupRef self, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t count, const uint64_t *members)
{
    if (paradigm != OTF2_PARADIGM_MPI)
        return OTF2_CALLBACK_SUCCESS;
    bool world = type == OTF2_GROUP_TYPE_COMM_LOCATIONS;
    count = type == OTF2_GROUP_TYPE_COMM_SELF ? 0 : count;
    return keep(data,
                (struct definition){world ? WORLD : GROUP, world ? 0 : self,
                                    .flag = flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS, .count = count,
                                    .members = arena_copy(&((struct archive *)data)->arena, members,
                                                          count * sizeof *members)});
}

static OTF2_CallbackCode on_comm(void *data, OTF2_CommRef self, OTF2_StringRef name,
                                 OTF2_GroupRef group, OTF2_CommRef parent, OTF2_CommFlag flags)
{
    return keep(data,
                (struct definition){COMM, self, .first = group, .second = OTF2_UNDEFINED_GROUP});
}

static OTF2_CallbackCode on_intercomm(void *data, OTF2_CommRef self, OTF2_StringRef name,
                                      OTF2_GroupRef a, OTF2_GroupRef b, OTF2_CommRef common,
                                      OTF2_CommFlag flags)
{
    return keep(data, (struct definition){COMM, self, .first = a, .second = b});
}

static OTF2_CallbackCode on_window(void *data, OTF2_RmaWinRef self, OTF2_StringRef name,
                                   OTF2_CommRef comm, OTF2_RmaWinFlag flags)
{
    return keep(data, (struct definition){WINDOW, self, .first = comm});
}

static OTF2_CallbackCode on_member(void *data, OTF2_MetricMemberRef self, OTF2_StringRef name,
                                   OTF2_StringRef description, OTF2_MetricType type,
                                   OTF2_MetricMode mode, OTF2_Type value, OTF2_Base base,
                                   int64_t exponent, OTF2_StringRef unit)
{
    return keep(
        data, (struct definition){MEMBER, self, name,
                                  .flag = mode == OTF2_METRIC_ACCUMULATED_START && !exponent &&
                                          (value == OTF2_TYPE_UINT64 || value == OTF2_TYPE_INT64)});
}

static OTF2_CallbackCode on_metric(void *data, OTF2_MetricRef self, uint8_t count,
                                   const OTF2_MetricMemberRef *members,
                                   OTF2_MetricOccurrence occurrence, OTF2_RecorderKind recorder)
{
    uint64_t *wide = arena_alloc(&((struct archive *)data)->arena, count * sizeof *wide);
    for (size_t i = 0; i < count; i++)
        wide[i] = members[i];
    return keep(data, (struct definition){
                          METRIC, self, .members = wide,
                          .count = occurrence == OTF2_METRIC_SYNCHRONOUS_STRICT ? count : 0});
}

static OTF2_CallbackCode on_line(void *data, OTF2_SourceCodeLocationRef self, OTF2_StringRef file,
                                 uint32_t line)
{
    *(uint32_t *)table_ensure(&((struct archive *)data)->lines, self, sizeof line) = line;
    return OTF2_CALLBACK_SUCCESS;
}

#pragma GCC diagnostic pop
// NOLINTEND(misc-unused-parameters)

static enum region_role role_of(const struct definition *region, const char *name)
{
    static const char *const locks[] = {"omp_set_lock", "omp_set_nest_lock", "pthread_mutex_lock"};
    for (size_t i = 0; i < COUNT_OF(locks); i++)
        if (strcmp(name, locks[i]) == 0)
            return REGION_LOCK;
    if (region->paradigm == OTF2_PARADIGM_OPENMP)
        return region->role == OTF2_REGION_ROLE_PARALLEL ? REGION_PARALLEL
               : region->role == OTF2_REGION_ROLE_BARRIER ||
                       region->role == OTF2_REGION_ROLE_IMPLICIT_BARRIER
                   ? REGION_BARRIER
               : region->role == OTF2_REGION_ROLE_CRITICAL ||
                       region->role == OTF2_REGION_ROLE_ORDERED
                   ? REGION_LOCK
                   : REGION_IGNORED;
    if (region->paradigm == OTF2_PARADIGM_MPI || strncmp(name, "mpi_", strlen("mpi_")) == 0)
        return region->paradigm == OTF2_PARADIGM_MPI || region->paradigm == OTF2_PARADIGM_USER
                   ? REGION_MPI
                   : REGION_FUNCTION;
    if (region->paradigm == OTF2_PARADIGM_SAMPLING)
        return REGION_SAMPLED;
    return region->role == OTF2_REGION_ROLE_ARTIFICIAL && !strstr(name, "FLUSH") ? REGION_IGNORED
                                                                                 : REGION_FUNCTION;
}

/* EZTrace wraps each thread in regions of its own, gives the program's name for every source file,
 * and starts each rank's clock when that leaves MPI_Init. */
static void define_region(struct archive *archive, const struct definition *region, bool eztrace)
{
    const char *name = string_of(archive, region->name),
               *symbol = string_of(archive, region->first);
    bool own = eztrace &&
               (strcmp(name, "Working") == 0 || strncmp(name, "EZTrace ", strlen("EZTrace ")) == 0);
    char *plain =
        region->paradigm == OTF2_PARADIGM_COMPILER && *symbol ? demangle(symbol, false) : NULL;
    numbered_put(&archive->regions, region->self,
                 trace_region(archive->trace, plain ? plain : name,
                              eztrace ? NULL : string_of(archive, region->second),
                              (int)(region->line & INT32_MAX),
                              own ? REGION_IGNORED : role_of(region, name)));
    free(plain);
}

static int *ranks_of(struct archive *archive, const struct definition *group)
{
    int *ranks = arena_alloc(&archive->arena, group->count * sizeof *ranks);
    for (size_t i = 0; i < group->count; i++)
        ranks[i] = (int)(group->members[i] & INT32_MAX);
    return ranks;
}

static struct comm *comm_of(struct archive *archive, const struct definition *comm)
{
    const struct definition *own = comm ? find(archive, GROUP, comm->first) : NULL,
                            *other = comm ? find(archive, GROUP, comm->second) : NULL;
    return own ? trace_comm(archive->trace, ranks_of(archive, own), own->count,
                            other ? ranks_of(archive, other) : NULL, other ? other->count : 0,
                            own->flag)
               : NULL;
}

static void define_metric(struct archive *archive, const struct definition *class)
{
    struct metric *metric =
        arena_alloc(&archive->arena, sizeof *metric + class->count * sizeof(int));
    for (; metric->count < class->count; metric->count++) {
        const struct definition *member = find(archive, MEMBER, class->members[metric->count]);
        metric->counters[metric->count] =
            member && member->flag ? trace_counter(archive->trace, string_of(archive, member->name))
                                   : -1;
    }
    table_put(&archive->metrics, class->self, metric);
}

static void define_thread(struct archive *archive, struct stream *stream, int rank)
{
    if (!stream || stream->location || stream->type != OTF2_LOCATION_TYPE_CPU_THREAD)
        return;
    const struct definition *process = find(archive, PROCESS, stream->process),
                            *host = process ? find(archive, HOST, process->first) : NULL;
    stream->location = trace_location(archive->trace, stream->process, rank,
                                      host ? string_of(archive, host->name) : NULL);
}

static void resolve(struct archive *archive)
{
    bool eztrace = false;
    TABLE_EACH (const struct definition, definition, archive->names)
        eztrace |= definition->kind == REGION &&
                   strcmp(string_of(archive, definition->name), "EZTrace finalize") == 0;
    const struct definition *world = find(archive, WORLD, 0);
    if (eztrace && world)
        trace_distrust_clocks(archive->trace);
    for (size_t rank = 0; world && rank < world->count; rank++)
        define_thread(archive, table_get(&archive->streams, world->members[rank]), (int)rank);
    TABLE_EACH (struct stream, stream, archive->streams)
        define_thread(archive, stream, NO_RANK);
    TABLE_EACH (const struct definition, definition, archive->names) {
        if (definition->kind == REGION)
            define_region(archive, definition, eztrace);
        else if (definition->kind == COMM)
            numbered_put(&archive->comms, definition->self, comm_of(archive, definition));
        else if (definition->kind == WINDOW)
            table_put(&archive->windows, definition->self,
                      comm_of(archive, find(archive, COMM, definition->first)));
        else if (definition->kind == METRIC)
            define_metric(archive, definition);
    }
}

bool otf2_define(struct archive *archive)
{
    OTF2_GlobalDefReader *reader = OTF2_Reader_GetGlobalDefReader(archive->reader);
    if (!reader)
        return false;
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
#define ON(Record, callback)                                                                       \
    OTF2_GlobalDefReaderCallbacks_Set##Record##Callback(callbacks, callback)
    ON(ClockProperties, on_clock);
    ON(String, on_string);
    ON(SystemTreeNode, on_host);
    ON(LocationGroup, on_process);
    ON(Location, on_location);
    ON(Region, on_region);
    ON(Group, on_group);
    ON(Comm, on_comm);
    ON(InterComm, on_intercomm);
    ON(RmaWin, on_window);
    ON(MetricMember, on_member);
    ON(MetricClass, on_metric);
    ON(SourceCodeLocation, on_line);
    OTF2_Reader_RegisterGlobalDefCallbacks(archive->reader, reader, callbacks, archive);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    uint64_t count = 0;
    bool read =
        OTF2_Reader_ReadAllGlobalDefinitions(archive->reader, reader, &count) == OTF2_SUCCESS &&
        archive->tick > 0;
    if (read)
        resolve(archive);
    return read;
}
#endif
