#include "agents/node/entries.h"

#include "agents/node/focus.h"
#include "agents/node/ledger.h"
#include "agents/node/places.h"
#include "base/hash.h"

#include <string.h>

struct node_state {
    uint32_t experiment;
    VEC(char *) names;
    struct table targets; /* lists, by binary and name */
};

static struct entries *state_of(const struct process *process)
{
    return process->states[INSTRUMENT_entries];
}

struct counted *entries_add(struct agent *agent, struct process *process, struct counted counted,
                            uint64_t named_after)
{
    struct entries *state = state_of(process);
    if (state->counted.count == ENTRY_COUNTERS)
        return NULL;
    counted.counter = (uint32_t)state->counted.count;
    counted.place = place_tell(agent, counted.object,
                               (struct wire_place){.address = named_after,
                                                   .class = "Counted",
                                                   .call = counted.loop ? "loop" : NULL});
    VEC_PUSH(state->counted, counted);
    process->shared->entries.counter_count = (uint32_t)state->counted.count;
    return &state->counted.items[counted.counter];
}

static size_t padding_after(struct image *image, uint64_t end)
{
    size_t size = -end % 16;
    const uint8_t *code = image_code(image, end, size);
    instruction_list padding = {0};
    bool idle = code && instructions_decode(code, size, end, &padding);
    VEC_EACH (at, padding)
        idle &= at->filler;
    VEC_FREE(padding);
    return idle ? size : 0;
}

static size_t index_at(const instruction_list *function, uint64_t address)
{
    size_t index = 0;
    while (index + 1 < function->count && function->items[index].address < address)
        index++;
    return index;
}

/* Two detours in one function could each move the other's jump. */
static const char *obstacle_to(const struct entries *state, const struct shaded *binary,
                               const struct target *target)
{
    if (instructions_obstacle())
        return instructions_obstacle();
    if (state->counted.count == ENTRY_COUNTERS)
        return "too many places are counted";
    VEC_EACH (other, state->counted)
        if (other->object == &binary->image->object &&
            other->start - target->start < target->size &&
            (!other->loop || !target->head ||
             (other->start <= target->tail && target->head < other->end)))
            return "another place in its function is counted; name one at a time";
    return NULL;
}

static const char *divert(struct agent *agent, struct process *process, size_t index,
                          const struct target *target)
{
    struct entries *state = state_of(process);
    struct shaded *binary = &state->binaries.items[index];
    const uint8_t *code = image_code(binary->image, target->start, target->size);
    instruction_list function = {0};
    uint32_t counter = (uint32_t)state->counted.count;
    const char *failure = obstacle_to(state, binary, target);
    if (!failure &&
        !(code && instructions_decode(code, target->size, target->start + binary->bias, &function)))
        failure = "its instructions cannot be decoded";
    if (!failure)
        failure = target->head
                      ? detour_loop(&binary->detours, &function,
                                    index_at(&function, target->head + binary->bias),
                                    index_at(&function, target->tail + binary->bias), counter)
                      : detour_function(&binary->detours, &function,
                                        padding_after(binary->image, target->start + target->size),
                                        counter);
    VEC_FREE(function);
    if (!failure)
        entries_add(
            agent, process,
            (struct counted){
                .object = &binary->image->object,
                .start = target->head ? target->head : target->start,
                .end = target->head ? target->tail + 1 : target->start + target->size,
                .experiment = ((struct node_state *)agent->states[INSTRUMENT_entries])->experiment,
                .loop = target->head,
                .binary = index},
            target->head ? target->line : target->start);
    return failure;
}

static void tell_focus(struct agent *agent, const char *name, const char *failure)
{
    struct bytes body = {0};
    bytes_put_text(&body, name);
    bytes_put_text(&body, failure);
    wire_put_request(&agent->link, &(struct wire_request){"entries", wire_blob(&body)});
    bytes_free(&body);
}

static void focus_on(struct agent *agent, struct process *process, size_t index)
{
    struct node_state *node = agent->states[INSTRUMENT_entries];
    struct image *image = state_of(process)->binaries.items[index].image;
    VEC_EACH (name, node->names) {
        uint64_t key = hash_text(image->object.key, *name);
        bool known = table_get(&node->targets, key);
        target_list *targets = table_ensure(&node->targets, key, sizeof *targets);
        if (!known)
            focus_find(image, *name, targets);
        VEC_EACH (target, *targets) {
            const char *failure = divert(agent, process, index, target);
            if (!known)
                tell_focus(agent, *name, failure);
        }
    }
}

static void begin(struct agent *agent, struct process *process)
{
    struct entries *state = process->states[INSTRUMENT_entries] = xcalloc(1, sizeof *state);
    const struct node_state *node = agent->states[INSTRUMENT_entries];
    if (!node)
        return;
    process->shared->entries.planning = node->names.count > 0;
    shadows_plan(process, &state->binaries);
    for (size_t i = 0; i < state->binaries.count; i++) {
        focus_on(agent, process, i);
        if (state->binaries.items[i].detours.code.size)
            shadows_request_patches(process, &state->binaries, i);
    }
}

static bool is_patched(const struct shared_entries *entries, size_t binary)
{
    bool patched = false;
    for (uint32_t i = 0; i < entries->patch_count && i < PATCHES; i++)
        patched = entries->patches[i].shadow == binary ? entries->patches[i].applied : patched;
    return patched;
}

static void report(struct agent *agent, struct process *process)
{
    const struct shared_entries *entries = &process->shared->entries;
    VEC_EACH (counted, state_of(process)->counted) {
        if (!counted->suspect && !is_patched(entries, counted->binary)) {
            if (process->ended)
                tell_once(agent, NOTE_LIMIT,
                          "--focus could not change the code of a process: the system forbids "
                          "that, or the process was forked.");
            continue;
        }
        uint64_t count = (process_is_paused(process) ? 0 : entries_sum(entries, counted->counter)) -
                         entries->left_out[counted->counter];
        struct wire_value *value = ledger_entry(process, counted->place, "entries");
        value->value = (double)count;
        value->experiment = counted->experiment;
        ledger_raise(process, counted->place, "is_focus", !counted->suspect);
        ledger_add(process, counted->place, "time", 0);
    }
}

static void sample(struct agent *agent, struct process *process, const struct sighting *sighting)
{
    (void)agent;
    entries_sample_window(process, sighting);
    VEC_EACH (counted, state_of(process)->counted) {
        bool inside = false;
        for (const struct frame *frame = sighting->frames;
             frame < sighting->frames + sighting->count; frame++)
            inside |= frame->object == counted->object && frame->address >= counted->start &&
                      frame->address < counted->end;
        if (inside && !counted->suspect)
            ledger_add(process, counted->place, "time", sighting->sample->weight);
    }
}

uint64_t entries_origin(const struct process *process, uint64_t pc)
{
    const struct entries *state = state_of(process);
    for (size_t i = 0; i < state->binaries.count; i++) {
        const struct shadow *shadow = &process->shared->entries.shadows[i];
        if (shadow->mapped && pc - shadow->start < shadow->size)
            return detour_origin(&state->binaries.items[i].detours, pc);
    }
    return pc;
}

static void look(struct agent *agent, struct process *process)
{
    entries_tend_window(agent, process, process->ended);
}

static bool request(struct agent *agent, struct reader body)
{
    uint64_t kind = reader_uint(&body);
    uint32_t experiment = (uint32_t)reader_uint(&body);
    if (kind == ENTRIES_WINDOW) {
        VEC_EACH (process, agent->processes)
            entries_open_window(agent, *process, experiment,
                                &(struct reader){body.data, body.size, body.failed});
        return !body.failed;
    }
    if (agent->states[INSTRUMENT_entries])
        return false;
    struct node_state *node = agent->states[INSTRUMENT_entries] = xcalloc(1, sizeof *node);
    node->experiment = experiment;
    for (const char *name; body.size && (name = reader_text(&body));)
        VEC_PUSH(node->names, xstrdup(name));
    return !body.failed;
}

static void release(struct process *process)
{
    struct entries *state = state_of(process);
    VEC_EACH (binary, state->binaries)
        detours_free(&binary->detours);
    VEC_FREE(state->binaries);
    VEC_FREE(state->counted);
    VEC_FREE(state->calls);
    table_free(&state->stubs);
    free(state);
}

const struct instrument instrument_entries = {.begin = begin,
                                              .look = look,
                                              .sample = sample,
                                              .end = look,
                                              .report = report,
                                              .release = release,
                                              .request = request};
