#include "agents/node/meters.h"

#include "agents/node/places.h"

struct meter_state {
    const struct object *object;
    uint64_t place, ticks;
    uint64_t counts[METER_COUNTS];
};

/* The probe has the name that the loader used: none for the program, and perhaps a relative one. */
static const struct object *object_of(struct agent *agent, const struct process *process,
                                      const char *name)
{
    if (!name || !*name)
        return name && process->program ? objects_get(agent->objects, process->program) : NULL;
    char *seen = *name == '/' ? xstrdup(name) : xprintf("/proc/%d/cwd/%s", process->pid, name);
    char *path = realpath(seen, NULL);
    const struct object *object = objects_get(agent->objects, path ? path : name);
    free(seen);
    free(path);
    return object;
}

static struct meter_state *state_of(struct agent *agent, struct process *process, uint32_t index)
{
    const struct shared *shared = process->shared;
    const struct meter *meter = &shared->meters[index];
    struct meter_state *state = table_ensure(&process->meters, index, sizeof *state);
    if (state->place)
        return state;
    if (!agent->spooling && !table_get(&process->meter_objects, meter->object))
        table_put(&process->meter_objects, meter->object,
                  (void *)object_of(agent, process, shared_text(shared, meter->object)));
    state->object = table_get(&process->meter_objects, meter->object);
    state->place = place_tell(agent, state->object,
                              (struct wire_place){.address = meter->address,
                                                  .class = shared_text(shared, meter->class),
                                                  .call = shared_text(shared, meter->call),
                                                  .label = shared_text(shared, meter->label)});
    return state;
}

uint64_t meters_place(struct agent *agent, struct process *process, uint32_t index)
{
    return index < METERS && shared_text(process->shared, process->shared->meters[index].class)
               ? state_of(agent, process, index)->place
               : 0;
}

struct frame meters_frame(struct agent *agent, struct process *process, uint32_t index)
{
    if (!meters_place(agent, process, index))
        return (struct frame){0};
    return (struct frame){state_of(agent, process, index)->object,
                          process->shared->meters[index].address};
}

void meters_read(struct agent *agent, struct process *process, const char *class,
                 growth_handler *handler)
{
    const struct shared *shared = process->shared;
    uint32_t count = shared->meter_count;
    for (uint32_t i = 0; i < count && i < METERS; i++) {
        const struct meter *meter = &shared->meters[i];
        const char *own = shared_text(shared, meter->class);
        if (!own || strcmp(own, class) != 0)
            continue;
        struct meter_state *state = state_of(agent, process, i);
        uint64_t ticks = meter->tracing.ticks - state->ticks, changed = ticks;
        struct growth growth = {.meter = meter,
                                .place = state->place,
                                .call = shared_text(shared, meter->call),
                                .label = shared_text(shared, meter->label),
                                .seconds = (double)ticks * agent->timebase.tick};
        state->ticks += ticks;
        for (size_t k = 0; k < METER_COUNTS; k++) {
            changed |= growth.counts[k] = meter->counts[k] - state->counts[k];
            state->counts[k] += growth.counts[k];
        }
        if (changed)
            handler(agent, process, &growth);
    }
    if (count > METERS && process->world)
        tell_once(agent, NOTE_LIMIT,
                  "A rank had more than 32768 combinations of thread, site and file; the rest are "
                  "not counted.");
}
