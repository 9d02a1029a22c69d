#include "agents/node/profile.h"

#include "agents/node/entries.h"
#include "agents/node/instruments.h"
#include "agents/node/ledger.h"
#include "agents/node/meters.h"
#include "agents/node/places.h"
#include "agents/node/regions.h"
#include "agents/node/routines.h"
#include "agents/wire/pauses.h"
#include "base/clock.h"

enum { DEPTH = 64, PATH_DEPTH = 24, HISTORY = 1 << 15 }; /* a path starts at the user's code */

static const double ATTENTION = 0.5; /* seconds for which a blocked rank is looked at more often */

static const double STAY_VARIANCE = 0.15; /* not 0: functions that were inlined look like one */

struct watch {
    struct agent *agent;
    struct process *process;
};

/* The ring knows of the calls that are timed, and the stack shows the others. */
static bool in_call(const struct process *process, int tid, uint64_t ticks)
{
    const struct activity *activities = process->shared->activities;
    uint64_t initialising = process->shared->initialising;
    if (initialising && ticks >= initialising && !ring_head(&process->ring))
        return true;
    for (size_t i = 0; i < ACTIVITIES && activities[i].tid; i++) {
        uint64_t enter = activities[i].enter;
        if (activities[i].tid == tid && enter && enter <= ticks)
            return true;
    }
    uint64_t position = ring_locate(&process->ring, ticks), head = ring_head(&process->ring);
    for (uint64_t end = position + 8; position < head && position < end; position++) {
        const struct record *record = ring_peek(&process->ring, position);
        if (activities[record->activity % ACTIVITIES].tid == tid)
            return record->enter <= ticks;
    }
    return false;
}

/* The probe itself also has frames below parallel regions and around I/O, and those are work. */
static bool in_wrapper(const struct frame *frames, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (frames[i].object && frames[i].object->role == ROLE_WRAPPERS)
            return true;
    return false;
}

/* The copy of the probe's own stack ends there, and holds only the C library and the loader
 * besides. */
static bool on_probe_stack(const struct frame *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct object *object = frames[i].object;
        if (!object || !(object->role == ROLE_PROBE || object->role == ROLE_C_LIBRARY ||
                         strncmp(basename(object->path), "ld-", strlen("ld-")) == 0))
            return false;
    }
    return frames[count - 1].object->role == ROLE_PROBE;
}

static uint64_t path_from(struct agent *agent, const struct frame *frames, size_t count)
{
    return place_of_path(agent, frames, count < PATH_DEPTH ? count : PATH_DEPTH);
}

static void remember(struct process *process, struct moment moment)
{
    if (process->history.count == HISTORY) {
        struct moment *items = process->history.items;
        process->forgotten = items[HISTORY / 4].ticks;
        process->history.count -= HISTORY / 4;
        memmove(items, items + HISTORY / 4, process->history.count * sizeof *items);
    }
    VEC_PUSH(process->history, moment);
    struct moment *at = &process->history.items[process->history.count - 1];
    for (; at > process->history.items && at[-1].ticks > moment.ticks; at--)
        at[0] = at[-1];
    *at = moment;
}

/* Returns 0 for a sample that is not of the program's own code: one in a pause, in MPI, or in code
 * that counts. */
static size_t unwind(struct agent *agent, struct process *process, const struct sample *sample,
                     uint64_t ticks, struct frame frames[DEPTH])
{
    struct registers registers = sample->registers;
    registers.pc = entries_origin(process, registers.pc);
    if (pause_covers(process->shared, ticks) || in_call(process, sample->tid, ticks) ||
        (!registers.pc && sample->registers.pc))
        return 0;
    size_t count =
        space_unwind(process->space, registers, sample->stack, sample->stack_size, frames, DEPTH);
    return in_wrapper(frames, count) || (!sample->blocked && on_probe_stack(frames, count))
               ? 0
               : regions_restore_frame(agent, process, ticks, frames, count, DEPTH);
}

static void take(void *context, const struct sample *sample)
{
    struct agent *agent = ((struct watch *)context)->agent;
    struct process *process = ((struct watch *)context)->process;
    uint64_t ticks = timebase_ticks(&agent->timebase, sample->time);
    agent->sample_count += !sample->blocked;
    struct frame frames[DEPTH];
    size_t count = unwind(agent, process, sample, ticks, frames);
    if (!count && sample->registers.pc && !entries_origin(process, sample->registers.pc))
        agent->instrument_cost += sample->weight;
    struct sighting sighting = {.sample = sample, .ticks = ticks, .frames = frames, .count = count};
    if (!count || instruments_excuse(agent, process, &sighting))
        return;

    struct frame folded[DEPTH];
    memcpy(folded, frames, count * sizeof *frames);
    size_t first = fold_system(folded, count);
    if (first + 1 == count && folded[first].object && folded[first].object->system &&
        !sample->blocked)
        sampler_deepen(process->sampler, sample);
    size_t caller = first + 1 + (folded[first].object && folded[first].object->system);
    const char *routine = caller == first + 2 && first + 1 < count && !agent->spooling
                              ? routine_of(frames, first + 2)
                              : NULL;
    uint64_t key = sighting.path =
        !routine ? path_from(agent, folded + first, count - first)
                 : place_tell(agent, folded[first].object,
                              (struct wire_place){
                                  .parent = path_from(agent, folded + first + 1, count - first - 1),
                                  .label = routine});
    ledger_add(process, key, sample->blocked ? "blocked_time" : "time", sample->weight);
    if (!sample->blocked)
        ledger_add(process, key, "samples", 1);
    process->sampled = true;
    INSTRUMENTS_CALL(sample, agent, process, &sighting);
    remember(process,
             (struct moment){.ticks = ticks,
                             .path = key,
                             .weight = (float)sample->weight,
                             .caller = (uint32_t)(caller < count ? frames[caller].address : key),
                             .tid = sample->tid,
                             .blocked = sample->blocked});
    if (sample->blocked && !agent->manner.light && (process->world || process->shared->team > 1))
        agent->attentive = clock_now() + ATTENTION;
}

struct sighted profile_locate(struct agent *agent, struct process *process,
                              const struct sample *sample)
{
    struct frame frames[DEPTH];
    struct sighted sighted = {0};
    uint64_t ticks = timebase_ticks(&agent->timebase, sample->time);
    size_t count = unwind(agent, process, sample, ticks, frames);
    if (!count)
        return sighted;
    sighted.region = regions_place(agent, process, ticks);
    size_t first = fold_system(frames, count);
    sighted.path = path_from(agent, frames + first, count - first);
    return sighted;
}

static void drain_timer(struct watch *watch)
{
    struct process *process = watch->process;
    uint64_t head = process->shared->timer_head;
    if (head - process->timer_tail > TIMER_SAMPLES / 2)
        process->timer_tail = head - TIMER_SAMPLES / 2;
    for (; process->timer_tail < head; process->timer_tail++) {
        const struct timer_sample *sample =
            &process->shared->timer_samples[process->timer_tail % TIMER_SAMPLES];
        take(watch,
             &(struct sample){.tid = process->pid,
                              .faulting = sample->faulting,
                              .time = timebase_time(&watch->agent->timebase, sample->time),
                              .weight = 1e-9 * (double)sample->nanoseconds,
                              .registers = {sample->pc, sample->sp, sample->fp, sample->link},
                              .stack = sample->stack,
                              .stack_size = sample->stack_size < TIMER_STACK ? sample->stack_size
                                                                             : TIMER_STACK});
    }
}

static void take_trace(struct agent *agent, struct process *process, const struct trace *trace)
{
    uint64_t site = trace->site >= SITES ? meters_place(agent, process, trace->site - SITES)
                    : trace->site < process->shared->site_count
                        ? place_site(agent, process, trace->site)->key
                        : 0;
    if (!site || trace->stack_size > TRACE_STACK)
        return;
    struct frame frames[DEPTH];
    size_t count = space_unwind(process->space,
                                (struct registers){trace->pc, trace->sp, trace->fp, trace->link},
                                trace->stack, trace->stack_size, frames, DEPTH);
    size_t first = fold_system(frames, count);
    ledger_share(process,
                 (struct wire_share){.site = site,
                                     .attribute = CALLERS,
                                     .path = path_from(agent, frames + first, count - first),
                                     .seconds = (double)trace->ticks * agent->timebase.tick});
}

/* A trace that is being written, or overwritten, is left out. */
static void drain_traces(struct agent *agent, struct process *process)
{
    uint64_t head = process->shared->trace_head;
    if (head - process->trace_tail > TRACES)
        process->trace_tail = head - TRACES;
    while (process->trace_tail < head) {
        const struct trace *shared = &process->shared->traces[process->trace_tail++ % TRACES];
        if (shared->number != process->trace_tail)
            continue;
        struct trace trace;
        memcpy(&trace, shared, sizeof trace);
        atomic_thread_fence(memory_order_acquire);
        if (shared->number == process->trace_tail)
            take_trace(agent, process, &trace);
    }
}

void profile_drain(struct agent *agent, struct process *process)
{
    if (!process->sampler)
        return;
    struct watch watch = {agent, process};
    sampler_drain(process->sampler, take, &watch);
    drain_timer(&watch);
    if (!agent->spooling)
        drain_traces(agent, process);
    uint32_t unloads = process->shared->unloads;
    if (unloads != process->unloads) {
        process->unloads = unloads;
        space_refresh(process->space);
    }
}

bool profile_look(struct agent *agent, struct process *process)
{
    return sampler_look(process->sampler, take, &(struct watch){agent, process});
}

size_t profile_since(const struct process *process, uint64_t ticks)
{
    size_t low = 0, high = process->history.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (process->history.items[middle].ticks < ticks)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Samples come at a steady rate, so only the ends of a stay in a function are uncertain. */
double profile_variance(const struct moment *moment, const struct moment *previous)
{
    bool stays = previous && previous->caller == moment->caller;
    return (stays ? STAY_VARIANCE : 1) * moment->weight * moment->weight;
}
