/* The definitions of a trace, and the passes over its events. */
#include "agents/import/calls.h"

#include "base/hash.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

enum {
    ALL_HISTORIES = 1 << 21, /* entries, which the locations share */
    SHORTEST_HISTORY = 1 << 8,
    LONGEST_HISTORY = 1 << 14,
    WAITING = 1 << 16, /* unmatched things of one kind, and so many more for each rank */
    WAITING_EACH = 256,
    MOST_RANKS = 1 << 24,
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Fortran's mpi_send_ is MPI_Send. Functions that a search leaves alone count as local ones. */
static void name_mpi_call(struct replay *trace, struct region *region)
{
    char *name = arena_strdup(&trace->arena, region->name);
    for (size_t end = strlen(name); name[end - 1] == '_' && end > strlen("MPI_");)
        name[--end] = '\0';
    for (size_t i = 0; name[i]; i++)
        name[i] = (char)(i <= strlen("MPI_") ? toupper : tolower)((unsigned char)name[i]);
    uint32_t id = 0;
    while (id < CALL_COUNT && strcmp(call_name(id), name) != 0)
        id++;
    const char *verb = name + strlen("MPI_");
    enum call_kind kind = id < CALL_COUNT              ? call_kind(id)
                          : starts_with(verb, "File_") ? KIND_Io
                                                       : KIND_Group;
    bool starts = (*verb == 'I' && kind != KIND_Poll && !starts_with(verb, "In")) ||
                  starts_with(verb, "Start") || starts_with(verb, "Pready") ||
                  starts_with(verb, "Ineighbor") || strstr(verb, "_init");
    bool local = id == CALL_COUNT || kind <= KIND_Teardown || kind == KIND_Poll ||
                 starts_with(verb, "Cancel") || strstr(verb, "_free");
    *region = (struct region){.name = name,
                              .role = REGION_MPI,
                              .kind = kind,
                              .starts = starts,
                              .blocking = !starts && !local};
}

struct region *trace_region(struct replay *trace, const char *name, const char *path, int line,
                            enum region_role role)
{
    struct region region = {
        .name = name ? name : "", .path = path && *path ? path : NULL, .line = line, .role = role};
    if (strncasecmp(region.name, "MPI_", strlen("MPI_")) == 0 &&
        (role == REGION_MPI || starts_with(region.name, "MPI_")))
        name_mpi_call(trace, &region);
    else if (role == REGION_MPI)
        region.role = REGION_IGNORED;
    region.key = hash_add(hash_text(hash_text(region.role, region.name), region.path),
                          (uint64_t)region.line);
    struct region *known = table_ensure(&trace->regions, region.key, sizeof *known);
    if (!known->name) {
        *known = region;
        known->name = arena_strdup(&trace->arena, region.name);
        known->path = arena_strdup(&trace->arena, region.path);
    }
    return known;
}

struct location *trace_location(struct replay *trace, uint64_t number, int rank, const char *host)
{
    struct trace_process *process = table_ensure(&trace->processes, number, sizeof *process);
    if (!process->id)
        *process = (struct trace_process){.id = trace->processes.entries.count,
                                          .rank = NO_RANK,
                                          .host = arena_strdup(&trace->arena, host ? host : "")};
    while (rank < MOST_RANKS && (int)trace->ranks.count <= rank)
        VEC_PUSH(trace->ranks, NULL);
    if (rank >= 0 && rank < MOST_RANKS && process->rank < 0 && !trace->ranks.items[rank]) {
        trace->ranks.items[rank] = process;
        process->rank = rank;
        process->shift = trace->surveying ? 0 : clocks_shift(trace->clocks, rank);
    }
    struct location *location = arena_alloc(&trace->arena, sizeof *location);
    *location = (struct location){.process = process,
                                  .first = NAN,
                                  .time = NAN,
                                  .top = {.node = &process->root, .function = &process->root}};
    VEC_PUSH(process->locations, location);
    trace->location_count++;
    return location;
}

struct comm *trace_comm(struct replay *trace, const int *ranks, size_t count, const int *remote,
                        size_t remote_count, bool global)
{
    struct comm *comm = arena_alloc(&trace->arena, sizeof *comm);
    *comm = (struct comm){.key = hash_add(0, trace->comms.count), .global = global};
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(comm->ranks, ranks[i]);
        comm->peers |= peer_bit(ranks[i]);
    }
    for (size_t i = 0; i < remote_count; i++)
        VEC_PUSH(comm->remote, remote[i]);
    VEC_PUSH(trace->comms, comm);
    return comm;
}

int trace_counter(struct replay *trace, const char *name)
{
    for (size_t i = 0; i < trace->counters.count; i++)
        if (strcmp(trace->counters.items[i], name) == 0)
            return (int)i;
    if (trace->counters.count == MOST_COUNTERS)
        return -1;
    VEC_PUSH(trace->counters, arena_strdup(&trace->arena, name));
    return (int)trace->counters.count - 1;
}

void trace_distrust_clocks(struct replay *trace)
{
    clocks_distrust(trace->clocks);
}

/* The definitions are complete with the first event. */
static void start(struct replay *trace)
{
    trace->history_size = LONGEST_HISTORY;
    while (trace->history_size > SHORTEST_HISTORY &&
           trace->history_size * trace->location_count > ALL_HISTORIES)
        trace->history_size /= 2;
    struct waitlist *lists[] = {&trace->halves, &trace->requests, &trace->meetings};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        waitlist_open(lists[i], WAITING + WAITING_EACH * trace->ranks.count);
    VEC(int) all = {0};
    for (size_t i = 0; i < trace->ranks.count; i++)
        VEC_PUSH(all, (int)i);
    trace->world = trace_comm(trace, all.items, all.count, NULL, 0, true);
    VEC_FREE(all);
}

void trace_event(struct replay *trace, struct location *location, const struct event *event)
{
    if (!trace->world)
        start(trace);
    if (event->type <= EVENT_LEAVE || event->type >= EVENT_COUNT)
        tree_spend(trace, location, event->time + location->process->shift);
    switch (event->type) {
    case EVENT_MOMENT:
        break;
    case EVENT_ENTER:
        tree_enter(trace, location, event->region, event->number);
        break;
    case EVENT_LEAVE:
        tree_leave(trace, location, event->region);
        break;
    case EVENT_COUNT:
        tree_count(location, event->number, event->bytes);
        break;
    case EVENT_PAUSE:
    case EVENT_RESUME:
        location->paused = event->type == EVENT_PAUSE;
        break;
    default:
        message_event(trace, location, event);
    }
}

double trace_bias(const struct replay *trace, const struct location *location, double first)
{
    return trace->surveying ? -first : location->process->shift;
}

/* A pass that has found the clocks wrong is of no use, and a survey may have seen enough. */
bool trace_advance(struct replay *trace, double share)
{
    if (trace->surveying)
        return !clocks_are_surveyed(trace);
    if (trace->import->progress && share > 0)
        trace->import->progress(share);
    return !clocks_are_wrong(trace->clocks);
}

static void free_trace(struct replay *trace)
{
    calls_free(trace);
    TABLE_EACH (struct trace_process, process, trace->processes)
        tree_free(process);
    VEC_EACH (comm, trace->comms) {
        VEC_FREE((*comm)->ranks);
        VEC_FREE((*comm)->remote);
        table_free_values(&(*comm)->members);
    }
    table_free_values(&trace->processes);
    table_free_values(&trace->regions);
    table_free_values(&trace->blame);
    VEC_FREE(trace->ranks);
    VEC_FREE(trace->comms);
    VEC_FREE(trace->counters);
    waitlist_close(&trace->halves);
    waitlist_close(&trace->requests);
    waitlist_close(&trace->meetings);
    scene_destroy(trace->scene);
    patterns_destroy(trace->patterns);
    arena_free(&trace->arena);
}

/* Regions that the trace leaves open end with their location's last event. */
static void finish(struct replay *trace)
{
    TABLE_EACH (struct trace_process, process, trace->processes)
        VEC_EACH (location, process->locations)
            while ((*location)->stack.count)
                tree_leave(trace, *location, NULL);
    calls_finish(trace);
}

static int play(struct replay trace, const char *anchor, trace_reader *reader, const void *source,
                struct error *error)
{
    const struct asl_program *program = trace.import->program;
    trace.patterns = patterns_create(program);
    trace.scene = scene_create();
    trace.guessing = clocks_were_set_right(trace.clocks);
    for (int i = 0; i < (int)program->pattern_count; i++)
        trace.needs |= patterns_needs(trace.patterns, i);
    int result = reader(&trace, trace.import, source, error);
    if (result == 0 && !trace.world && !clocks_are_wrong(trace.clocks))
        result = error_set(error, "%s: the trace has no events of any thread", anchor);
    if (result == 0)
        finish(&trace);
    if (result == 0 && trace.surveying)
        clocks_settle(&trace);
    else if (result == 0 && !clocks_are_wrong(trace.clocks))
        trace_summarise(&trace);
    free_trace(&trace);
    return result;
}

int trace_import(struct import *import, const char *anchor, trace_reader *reader,
                 const void *source, struct error *error)
{
    struct replay trace = {.import = import, .clocks = clocks_create()}, survey = trace;
    survey.surveying = true;
    int result = play(trace, anchor, reader, source, error);
    if (result == 0 && clocks_are_wrong(trace.clocks) &&
        (result = play(survey, anchor, reader, source, error)) == 0)
        result = play(trace, anchor, reader, source, error);
    clocks_destroy(trace.clocks);
    return result;
}
