/* Turns what the replay of a trace has found into records. */
#include "agents/import/replay.h"

#include "agents/wire/counters.h"
#include "base/hash.h"
#include "base/units.h"

#include <math.h>

enum { WORLD = 1 };

struct summary {
    struct replay *trace;
    struct link *link;
    struct table told, hosts;
    const struct trace_process *process;
    struct totals {
        double region_time, team_time, thread_wait_time, lock_wait_time, runtime_time, serial_time;
        double counts[MOST_COUNTERS];
    } totals; /* of the process */
    bool has_functions;
};

struct named {
    const char *name;
    double value;
};

static void put_values(struct summary *summary, uint64_t place, const struct named *values,
                       size_t count)
{
    for (size_t i = 0; i < count; i++)
        wire_put_value(summary->link,
                       &(struct wire_value){
                           .process = summary->process->id,
                           .place = place,
                           .attribute = values[i].name,
                           .value = values[i].value,
                           .experiment = CENSUS_EXPERIMENT,
                           .coverage = 1,
                           .fold = strcmp(values[i].name, "construct") == 0 ? FOLD_MAX : FOLD_SUM});
}

#define PUT_VALUES(summary, place, ...)                                                            \
    put_values(summary, place, (const struct named[]){__VA_ARGS__},                                \
               COUNT_OF(((const struct named[]){__VA_ARGS__})))

static const char *construct_name(const struct region *region)
{
    if (region->role != REGION_LOCK)
        return region->role == REGION_PARALLEL ? "omp parallel" : "omp barrier";
    return strstr(region->name, "critical") ? "omp critical" : region->name;
}

/* A function's place, or its twin with the line of a call from it. Nodes come after their parents.
 */
static uint64_t tell_function(struct summary *summary, const struct node *node, int line)
{
    if (!node->region)
        return 0;
    uint64_t key = line ? hash_add(node->key, (uint64_t)line) : node->key;
    if (table_get(&summary->told, key))
        return key;
    table_put(&summary->told, key, summary);
    uint64_t parent = tell_function(summary, node->parent, node->line);
    wire_put_place(summary->link,
                   &(struct wire_place){.key = key,
                                        .parent = parent,
                                        .function = node->region->name,
                                        .path = node->region->path,
                                        .line = (uint64_t)(line ? line : node->region->line)});
    return key;
}

static void tell_site(struct summary *summary, const struct node *node)
{
    const struct region *region = node->region, *function = node->parent->region;
    bool mpi = region->role == REGION_MPI, own = !mpi && region->line;
    struct wire_place place = {.key = node->key,
                               .class = mpi ? "MpiSite" : "ThreadSite",
                               .call = mpi ? region->name : construct_name(region),
                               .kind = region->kind};
    if (function) {
        place.function = function->name;
        place.path = own ? region->path : function->path;
        place.line = (uint64_t)(own ? region->line : node->line ? node->line : function->line);
    } else if (own) {
        place.function = region->name;
        place.path = region->path;
        place.line = (uint64_t)region->line;
    }
    if (!table_get(&summary->told, node->key))
        wire_put_place(summary->link, &place);
    table_put(&summary->told, node->key, summary);
    if (function)
        wire_put_share(summary->link, &(struct wire_share){
                                          .process = summary->process->id,
                                          .site = node->key,
                                          .attribute = CALLERS,
                                          .path = tell_function(summary, node->parent, node->line),
                                          .seconds = node->seconds + node->site->span});
}

static void put_yields(struct summary *summary, const struct node *node)
{
    const struct replay *trace = summary->trace;
    const struct asl_program *program = trace->import->program;
    bool mpi = node->region->role == REGION_MPI,
         silent = node->region->blocking && !node->region->recorded;
    for (int i = 0; i < (int)program->pattern_count; i++) {
        struct yield yield =
            silent ? (struct yield){.blind = node->seconds} : node->site->yields[i];
        if (patterns_on_locks(trace->patterns, i) == mpi)
            continue;
        wire_put_value(summary->link,
                       &(struct wire_value){
                           .process = summary->process->id,
                           .place = node->key,
                           .attribute = program->patterns[i].name,
                           .value = yield.value,
                           .experiment = CENSUS_EXPERIMENT,
                           .coverage = node->seconds > 0 ? 1 - yield.blind / node->seconds : 1,
                           .calls = (uint64_t)node->calls,
                           .blind = yield.blind});
        if (yield.value > 0 && program->patterns[i].cause_attribute >= 0)
            wire_put_blame(summary->link, &(struct wire_blame){.world = WORLD,
                                                               .site = node->key,
                                                               .pattern = (uint64_t)i,
                                                               .kind = BLAME_TOTAL,
                                                               .seconds = yield.value});
    }
}

static void put_mpi_site(struct summary *summary, const struct node *node)
{
    const struct site_counts *site = node->site;
    PUT_VALUES(summary, node->key, {"calls", node->calls}, {"time", node->seconds},
               {"transfers", site->transfers}, {"bytes", site->bytes},
               {"bytes_opposite", site->bytes_opposite}, {"bytes_sent", site->bytes_sent},
               {"bytes_delivered", site->bytes_delivered}, {"failed_polls", site->failed_polls},
               {"polling_time", site->polling_time}, {"time_in_team", site->time_in_team},
               {"team_idle_time", 0}, {"source", site->source});
    if (!node->region->blocking || node->region->recorded)
        call_sample_report(&site->sample, site->strata,
                           (struct wire_sample){.process = summary->process->id, .site = node->key},
                           summary->link);
}

static void put_wait_cause(struct summary *summary, const struct node *node)
{
    struct wire_share share = {.process = summary->process->id,
                               .site = node->key,
                               .attribute = "wait_cause",
                               .seconds = node->site->explained};
    wire_put_share(summary->link, &share);
    VEC_EACH (entry, node->site->shares.entries) {
        share.path = tell_function(summary, table_get(&summary->process->nodes, entry->key), 0);
        share.seconds = *(const double *)entry->value;
        wire_put_share(summary->link, &share);
    }
}

static void put_thread_site(struct summary *summary, const struct node *node)
{
    const struct site_counts *site = node->site;
    enum region_role role = node->region->role;
    double wait = role == REGION_LOCK ? node->seconds : site->wait;
    double overhead = fmax(
        role == REGION_PARALLEL ? site->team_span - site->members_span : node->seconds - wait, 0);
    PUT_VALUES(summary, node->key,
               {"construct", role == REGION_PARALLEL ? CONSTRUCT_REGION
                             : role == REGION_LOCK   ? CONSTRUCT_LOCK
                                                     : CONSTRUCT_BARRIER},
               {"calls", node->calls}, {"time", node->seconds + site->span},
               {"work_time", role == REGION_PARALLEL ? site->explained : 0}, {"wait_time", wait},
               {"imbalance_time", site->wait}, {"overhead_time", overhead});
    if (role == REGION_BARRIER)
        put_wait_cause(summary, node);
    struct totals *totals = &summary->totals;
    totals->region_time += site->span;
    totals->team_time += site->team_span;
    totals->thread_wait_time += wait;
    totals->lock_wait_time += role == REGION_LOCK ? wait : 0;
    totals->runtime_time += overhead;
}

static void put_counts(struct summary *summary, uint64_t place, const double *counts)
{
    for (size_t i = 0; counts && i < summary->trace->counters.count; i++) {
        char *name = xprintf(EVENT_PREFIX "%s", summary->trace->counters.items[i]);
        PUT_VALUES(summary, place, {name, counts[i]});
        summary->totals.counts[i] += place ? counts[i] : 0;
        free(name);
    }
}

static void put_node(struct summary *summary, const struct node *node)
{
    if (node->site) {
        tell_site(summary, node);
        (node->region->role == REGION_MPI ? put_mpi_site : put_thread_site)(summary, node);
        put_yields(summary, node);
        return;
    }
    uint64_t place = tell_function(summary, node, 0);
    PUT_VALUES(summary, place, {"time", node->seconds}, {"serial_time", node->serial_seconds});
    if (node->region->role == REGION_FUNCTION)
        PUT_VALUES(summary, place, {"calls", node->calls});
    put_counts(summary, place, node->counts);
    summary->totals.serial_time += node->serial_seconds;
    summary->has_functions = true;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The most threads that lived at once. */
static uint64_t count_threads(const struct trace_process *process)
{
    struct {
        VEC(double) firsts, lasts;
    } edges = {0};
    VEC_EACH (location, process->locations) {
        if (isnan((*location)->first))
            continue;
        VEC_PUSH(edges.firsts, (*location)->first);
        VEC_PUSH(edges.lasts, (*location)->time);
    }
    VEC_SORT(edges.firsts, compare_times);
    VEC_SORT(edges.lasts, compare_times);
    uint64_t most = 0;
    for (size_t begun = 0, ended = 0; begun < edges.firsts.count; begun++) {
        while (edges.lasts.items[ended] < edges.firsts.items[begun])
            ended++;
        most = begun + 1 - ended > most ? begun + 1 - ended : most;
    }
    VEC_FREE(edges.firsts);
    VEC_FREE(edges.lasts);
    return most;
}

/* Returns false for a process without events. */
static bool announce(struct summary *summary, const struct trace_process *process, double *first,
                     double *last)
{
    double from = INFINITY, to = -INFINITY;
    VEC_EACH (location, process->locations) {
        from = fmin(from, (*location)->first);
        to = fmax(to, (*location)->time);
    }
    if (from > to)
        return false;
    *first = fmin(*first, from);
    *last = fmax(*last, to);
    uint64_t *node = table_ensure(&summary->hosts, hash_text(0, process->host), sizeof *node);
    *node = *node ? *node : summary->hosts.entries.count;
    wire_put_node(summary->link, &(struct wire_node){*node - 1, process->host});
    bool rank = process->rank >= 0;
    wire_put_process(summary->link,
                     &(struct wire_process){.id = process->id,
                                            .world = rank ? WORLD : 0,
                                            .rank = rank ? (uint64_t)process->rank : 0,
                                            .size = rank ? summary->trace->ranks.count : 0,
                                            .phase = rank ? PHASE_FINALIZED : PHASE_PLAIN,
                                            .ended = END_EXITED,
                                            .started = from,
                                            .lifetime = to - from - process->paused,
                                            .threads = count_threads(process)});
    return true;
}

static void put_process(struct summary *summary, const struct trace_process *process)
{
    summary->process = process;
    summary->totals = (struct totals){0};
    TABLE_EACH (const struct node, node, process->nodes)
        put_node(summary, node);
    const struct totals *totals = &summary->totals;
    PUT_VALUES(summary, 0, {"team", fmax(process->largest_team, 1)},
               {"region_time", totals->region_time}, {"team_time", totals->team_time},
               {"thread_wait_time", totals->thread_wait_time},
               {"lock_wait_time", totals->lock_wait_time}, {"runtime_time", totals->runtime_time},
               {"serial_time", totals->serial_time}, {"helper_time", 0});
    put_counts(summary, 0, totals->counts);
    VEC_EACH (entry, process->traffic.entries) {
        VEC_EACH (stint, process->stints)
            wire_put_stint(summary->link, stint);
        const struct message_total *volume = entry->value;
        wire_put_traffic(summary->link, &(struct wire_traffic){process->id, entry->key,
                                                               volume->count, volume->bytes});
    }
    for (size_t i = 0; i < SIZE_CLASSES; i++)
        if (process->sizes[i].count)
            wire_put_sizes(summary->link,
                           &(struct wire_sizes){process->id, i, process->sizes[i].count,
                                                process->sizes[i].bytes});
}

static void put_note(struct summary *summary, char *text)
{
    wire_put_note(summary->link, &(struct wire_note){NOTE_LIMIT, text});
    free(text);
}

/* Names the functions that take a percent of the time, and whose waits are therefore missed. */
static void note_silent_calls(struct summary *summary, double lifetimes)
{
    struct table sums = {0};
    TABLE_EACH (const struct trace_process, process, summary->trace->processes)
        TABLE_EACH (const struct node, node, process->nodes)
            if (node->region->blocking && !node->region->recorded)
                *(double *)table_ensure(&sums, node->region->key, sizeof(double)) += node->seconds;
    char *names = NULL;
    VEC_EACH (entry, sums.entries)
        if (*(double *)entry->value > lifetimes / 100)
            xappend(&names, "%s%s", names ? ", " : "",
                    ((const struct region *)table_get(&summary->trace->regions, entry->key))->name);
    if (names)
        put_note(summary,
                 xprintf("The trace does not say what %s waited for. `sounder search` can tell.",
                         names));
    free(names);
    table_free_values(&sums);
}

static void put_gaps(struct summary *summary, double seconds)
{
    struct replay *trace = summary->trace;
    double paused = 0, lifetimes = seconds * (double)trace->processes.entries.count;
    TABLE_EACH (const struct trace_process, process, trace->processes)
        paused += process->paused;
    note_silent_calls(summary, lifetimes);
    clocks_report(trace->clocks, summary->link);
    if (trace->guesses)
        put_note(summary, xstrdup("The trace does not say which requests a call completes. Late "
                                  "senders there are inferred from the messages that were sent "
                                  "meanwhile, and other waits are missed."));
    if (paused > lifetimes / 100)
        put_note(summary, xprintf("Measurement was off for %s of the run, which is left out.",
                                  units_percent(paused / lifetimes).text));
    static const char *const missing[] = {
        "IoSite", "File",         "topology",   "entries",         "code",          "queued_time",
        "Loop",   "blocked_time", "fault_time", "allocation_time", "memory_growth", NULL};
    import_lacks(trace->import, missing,
                 "Sounder does not read that from a trace; `sounder search` measures it");
    import_lacks(trace->import, (const char *const[]){"counters", NULL},
                 "the trace does not have these counters");
    if (!summary->has_functions)
        import_lacks(trace->import, (const char *const[]){"Function", NULL},
                     "the trace has no regions of the program's own, so it shows no causes either");
}

void trace_summarise(struct replay *trace)
{
    struct summary summary = {.trace = trace, .link = &trace->import->records};
    double first = INFINITY, last = -INFINITY;
    TABLE_EACH (const struct trace_process, process, trace->processes)
        if (announce(&summary, process, &first, &last))
            put_process(&summary, process);
    TABLE_EACH (struct wire_blame, blame, trace->blame) {
        blame->world = WORLD;
        blame->experiment = CENSUS_EXPERIMENT;
        wire_put_blame(summary.link, blame);
    }
    trace->import->wall_seconds = fmax(last - first, 0);
    put_gaps(&summary, trace->import->wall_seconds);
    wire_put_done(summary.link,
                  &(struct wire_done){.examined = trace->calls, .unmatched = trace->unmatched});
    table_free(&summary.told);
    table_free_values(&summary.hosts);
}
