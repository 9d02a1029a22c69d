/* Counts the direct calls of a function for a short while, by leading them through the shadow. */
#include "agents/node/entries.h"

#include "agents/node/ledger.h"
#include "agents/node/process.h"
#include "agents/wire/ticks.h"
#include "base/clock.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static const double WINDOW = 0.05, WINDOW_HERTZ = 1000;
enum { CALL_OPCODE = 0xe8 };

static struct entries *state_of(const struct process *process)
{
    return process->states[INSTRUMENT_entries];
}

static bool write_at(int memory, uint64_t address, const void *bytes, size_t size)
{
    return pwrite(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

/* SIZE_MAX if the process has no shadow of it. */
static size_t binary_with(const struct entries *state, uint64_t key)
{
    for (size_t i = 0; i < state->binaries.count; i++)
        if (state->binaries.items[i].image->object.key == key)
            return i;
    return SIZE_MAX;
}

/* Puts the code that counts at the target's image in the shadow. It stays there, as a thread may be
 * in it at any later time. */
static bool ensure_stub(struct process *process, struct shaded *binary, int memory, uint64_t target,
                        uint32_t counter)
{
    struct table *stubs = &state_of(process)->stubs;
    if (table_get(stubs, target))
        return (uintptr_t)table_get(stubs, target) == counter + 1;
    struct detours *detours = &binary->detours;
    bool room = target >= binary->start && target < binary->end - JUMP_SIZE &&
                detours->code.size < DETOUR_BYTES - 256;
    for (uint64_t near = target - JUMP_SIZE + 1; near < target + JUMP_SIZE; near++)
        room &= !table_get(stubs, near);
    if (!room)
        return false;
    bool shared = process->usage.threads > 1 || process->shared->team > 1;
    struct diversion jump = {target + (uint64_t)((int64_t)binary->steps * SHADOW_STEP),
                             detour_call(detours, target, counter, shared)};
    uint8_t bytes[JUMP_SIZE];
    detour_jump_bytes(jump, bytes);
    size_t offset = jump.to - detours->start;
    if (!write_at(memory, jump.to, detours->code.data + offset, detours->code.size - offset) ||
        !write_at(memory, jump.from, bytes, sizeof bytes))
        return false;
    table_put(stubs, target, (void *)((uintptr_t)counter + 1));
    return true;
}

static void lead_call(struct process *process, size_t index, uint64_t last_byte,
                      const struct counted *counted)
{
    struct entries *state = state_of(process);
    struct shaded *binary = &state->binaries.items[index];
    const uint8_t *call = image_code(binary->image, last_byte + 1 - JUMP_SIZE, JUMP_SIZE);
    int memory =
        call && *call == CALL_OPCODE ? shadows_open_memory(process, &state->binaries, index) : -1;
    if (memory < 0)
        return;
    uint64_t address = last_byte + binary->bias;
    int32_t distance;
    memcpy(&distance, call + 1, sizeof distance);
    uint64_t target = address + 1 + (uint64_t)(int64_t)distance;
    /* A call that leads elsewhere was a tail call's, or is no direct call at all, but a shorter one
     * after a byte that looks like it. */
    bool reaches =
        (counted->object == &binary->image->object && target == counted->start + binary->bias) ||
        image_is_stub(binary->image, target - binary->bias);
    uint8_t present[JUMP_SIZE], led = (uint8_t)(call[JUMP_SIZE - 1] + binary->steps);
    if (reaches &&
        pread(memory, present, sizeof present, (off_t)(address + 1 - JUMP_SIZE)) ==
            sizeof present &&
        memcmp(present, call, sizeof present) == 0 &&
        ensure_stub(process, binary, memory, target, counted->counter) &&
        write_at(memory, address, &led, 1))
        VEC_PUSH(state->calls, (struct led_call){{&binary->image->object, last_byte},
                                                 index,
                                                 counted->counter,
                                                 call[JUMP_SIZE - 1]});
    close(memory);
}

/* NULL if the function is not in the process, or --focus counts it. */
static const struct counted *suspect_for(struct agent *agent, struct process *process,
                                         uint32_t experiment, struct reader *body)
{
    struct entries *state = state_of(process);
    size_t index = binary_with(state, reader_uint(body));
    uint64_t start = reader_uint(body), size = reader_uint(body);
    if (index == SIZE_MAX || body->failed)
        return NULL;
    const struct object *object = &state->binaries.items[index].image->object;
    VEC_EACH (known, state->counted)
        if (known->object == object && known->start == start && !known->loop)
            return known->suspect ? known : NULL;
    return entries_add(agent, process,
                       (struct counted){.object = object,
                                        .start = start,
                                        .end = start + size,
                                        .experiment = experiment,
                                        .suspect = true},
                       start);
}

void entries_open_window(struct agent *agent, struct process *process, uint32_t experiment,
                         struct reader *body)
{
    struct entries *state = state_of(process);
    if (process->ended || !process->sampled || process_is_paused(process) ||
        (state->opened && !state->closed))
        return;
    state->calls.count = 0;
    while (body->size && !body->failed) {
        const struct counted *counted = suspect_for(agent, process, experiment, body);
        for (uint64_t calls = reader_uint(body); calls > 0 && !body->failed; calls--) {
            size_t index = binary_with(state, reader_uint(body));
            uint64_t last_byte = reader_uint(body);
            if (counted && index != SIZE_MAX)
                lead_call(process, index, last_byte, counted);
        }
    }
    if (!state->calls.count)
        return;
    state->opened = ticks_now();
    state->closed = 0;
    agent->attentive = fmax(agent->attentive, clock_now() + WINDOW);
    process_hasten(agent, process, WINDOW_HERTZ);
}

void entries_tend_window(struct agent *agent, struct process *process, bool now)
{
    struct entries *state = state_of(process);
    if (!state->opened || state->closed ||
        (!now && (double)(ticks_now() - state->opened) * agent->timebase.tick < WINDOW))
        return;
    VEC_EACH (call, state->calls) {
        int memory = shadows_open_memory(process, &state->binaries, call->binary);
        if (memory < 0)
            continue;
        write_at(memory, call->last_byte.address + state->binaries.items[call->binary].bias,
                 &call->original, 1);
        close(memory);
    }
    state->closed = ticks_now();
    if (!process->ended)
        process_hasten(agent, process, 0);
}

/* The time that the counts are set against: in the function by way of one of the calls, or around
 * such a call. */
void entries_sample_window(struct process *process, const struct sighting *sighting)
{
    const struct entries *state = state_of(process);
    if (!state->opened || sighting->ticks < state->opened ||
        (state->closed && sighting->ticks > state->closed))
        return;
    const struct frame *frames = sighting->frames;
    VEC_EACH (counted, state->counted) {
        bool belongs = false, inside = sighting->count > 1 && frames->object == counted->object &&
                                       frames->address >= counted->start &&
                                       frames->address < counted->end;
        VEC_EACH (call, state->calls) {
            const struct frame *frame = frames + inside;
            uint64_t reach = inside ? 0 : CALL_SURROUNDINGS;
            belongs |= call->counted == counted->counter &&
                       frame->object == call->last_byte.object &&
                       frame->address + reach - call->last_byte.address <= 2 * reach;
        }
        if (belongs)
            ledger_add(process, counted->place, "time", sighting->sample->weight);
    }
}
