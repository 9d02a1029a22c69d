#include "agents/node/profile.h"

#include "agents/node/places.h"
#include "base/clock.h"

enum { DEPTH = 24, HISTORY = 1 << 15 };

static const double ATTENTION = 0.5; /* seconds for which a blocked rank is looked at more often */

struct path_time {
    uint64_t key;
    double cpu, blocked, samples;
    bool changed;
};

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

static bool in_wrapper(const struct frame *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = frames[i].object ? strrchr(frames[i].object->path, '/') : NULL;
        if (name && strncmp(name, "/libsounder-", strlen("/libsounder-")) == 0)
            return true;
    }
    return false;
}

/* Where within the system's libraries the time goes is of no use, and would multiply the paths. So
 * their innermost frames become one without an address: the vDSO, or else the library that the user
 * called. Returns that frame's index. */
static size_t fold_system(struct frame *frames, size_t count)
{
    size_t end = 0;
    while (end < count && frames[end].object && frames[end].object->system)
        end++;
    if (!end)
        return 0;
    bool clock = strcmp(frames[0].object->path, "[vdso]") == 0;
    frames[end - 1] = (struct frame){.object = frames[clock ? 0 : end - 1].object};
    return end - 1;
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

static void take(void *context, const struct sample *sample)
{
    struct agent *agent = ((struct watch *)context)->agent;
    struct process *process = ((struct watch *)context)->process;
    uint64_t ticks = timebase_ticks(&agent->timebase, sample->time);
    agent->sample_count += !sample->blocked;
    if (in_call(process, sample->tid, ticks))
        return;
    struct frame frames[DEPTH];
    size_t count = space_unwind(process->space, sample->registers, sample->stack,
                                sample->stack_size, frames, DEPTH);
    if (in_wrapper(frames, count))
        return;

    size_t first = fold_system(frames, count);
    size_t caller = first + 1 + (frames[first].object && frames[first].object->system);
    uint64_t key = place_of_path(agent, frames + first, count - first);
    struct path_time *time = table_ensure(&process->paths, key, sizeof *time);
    time->key = key;
    time->changed = true;
    *(sample->blocked ? &time->blocked : &time->cpu) += sample->weight;
    time->samples += !sample->blocked;
    if (!process->world)
        return;
    remember(process,
             (struct moment){.ticks = ticks,
                             .path = key,
                             .weight = (float)sample->weight,
                             .caller = (uint32_t)(caller < count ? frames[caller].address : key),
                             .tid = sample->tid,
                             .blocked = sample->blocked});
    if (sample->blocked)
        agent->attentive = clock_now() + ATTENTION;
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
                              .time = timebase_time(&watch->agent->timebase, sample->time),
                              .weight = 1e-9 * (double)sample->nanoseconds,
                              .registers = {sample->pc, sample->sp, sample->fp, sample->link},
                              .stack = sample->stack,
                              .stack_size = sample->stack_size < TIMER_STACK ? sample->stack_size
                                                                             : TIMER_STACK});
    }
}

void profile_drain(struct agent *agent, struct process *process)
{
    if (!process->sampler)
        return;
    struct watch watch = {agent, process};
    sampler_drain(process->sampler, take, &watch);
    drain_timer(&watch);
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

void profile_report(struct agent *agent, struct process *process)
{
    TABLE_EACH (struct path_time, time, process->paths) {
        const struct {
            const char *name;
            double value;
        } values[] = {
            {"time", time->cpu}, {"blocked_time", time->blocked}, {"samples", time->samples}};
        for (size_t i = 0; time->changed && i < COUNT_OF(values); i++)
            if (values[i].value > 0)
                wire_put_value(&agent->link, &(struct wire_value){.process = process->id,
                                                                  .place = time->key,
                                                                  .attribute = values[i].name,
                                                                  .value = values[i].value,
                                                                  .experiment = CENSUS_EXPERIMENT,
                                                                  .coverage = 1});
        time->changed = false;
    }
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
