#include "agents/node/detour.h"

#include "agents/wire/entries.h"

#include <string.h>

static const char TANGLED[] = "its instructions leave no room for a jump";

/* Instructions that are copied, and what is counted around them. */
struct window {
    const struct instruction *first, *end;
    uint64_t loop_start, loop_end; /* every way from the window into this range is counted */
    uint32_t counter;
};

#define EMIT(detours, ...)                                                                         \
    bytes_put(&(detours)->code, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static uint64_t here(const struct detours *detours)
{
    return detours->start + detours->code.size;
}

static void emit_word(struct detours *detours, uint32_t word)
{
    bytes_put(&detours->code, &word, sizeof word);
}

static void emit_distance(struct detours *detours, uint64_t target)
{
    emit_word(detours, (uint32_t)(target - here(detours) - 4));
}

static void mark(struct detours *detours, uint64_t origin)
{
    VEC_PUSH(detours->origins, (struct origin){here(detours), origin});
}

static void emit_jump(struct detours *detours, uint64_t target)
{
    mark(detours, target);
    EMIT(detours, 0xe9);
    emit_distance(detours, target);
}

/* It keeps all registers: a compiler may know that a function leaves some alone. Within a function
 * it also keeps the flags and the red zone. */
static void emit_count(struct detours *detours, uint32_t counter, bool within, bool shared)
{
    _Static_assert(ENTRY_STRIPES == 1 << 6 && ENTRY_COUNTERS * 8 == 1 << 11,
                   "as the shifts have it");
    mark(detours, 0);
    if (within)
        EMIT(detours, 0x48, 0x8d, 0x64, 0x24, 0x80, 0x9c); /* lea -128(%rsp), %rsp; pushf */
    EMIT(detours, 0x50);                                   /* push %rax */
    EMIT(detours, 0x64, 0x69, 0x04, 0x25, 0, 0, 0, 0);     /* imul $HASH, %fs:0, %eax */
    emit_word(detours, 0x9e3779b1);
    EMIT(detours, 0xc1, 0xe8, 32 - 6, 0xc1, 0xe0, 11); /* shr, shl: the stripe's offset */
    EMIT(detours, 0x48, 0x03, 0x05);                   /* add POINTER(%rip), %rax */
    emit_distance(detours, detours->pointer);
    if (shared)
        EMIT(detours, 0xf0);         /* lock */
    EMIT(detours, 0x48, 0xff, 0x80); /* incq COUNTER(%rax) */
    emit_word(detours, 8 * counter);
    EMIT(detours, 0x58); /* pop %rax */
    if (within)
        EMIT(detours, 0x9d, 0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0); /* popf; lea 128(%rsp), %rsp */
}

static void emit_plain(struct detours *detours, const struct instruction *instruction)
{
    uint32_t moved = (uint32_t)(instruction->address - here(detours)), distance;
    bytes_put(&detours->code, instruction->bytes, instruction->size);
    uint8_t *copy = detours->code.data + detours->code.size - instruction->size;
    if (instruction->relative) {
        memcpy(&distance, copy + instruction->relative, sizeof distance);
        distance += moved;
        memcpy(copy + instruction->relative, &distance, sizeof distance);
    }
    if (instruction->flow == FLOW_CALL)
        copy[instruction->modrm] += 2 << 3; /* FF /2 becomes FF /4, a jump */
}

static void emit_call(struct detours *detours, const struct instruction *call)
{
    uint64_t back = call->address + call->size;
    EMIT(detours, 0x68); /* push $LOW */
    emit_word(detours, (uint32_t)back);
    mark(detours, 0);
    EMIT(detours, 0xc7, 0x44, 0x24, 0x04); /* movl $HIGH, 4(%rsp) */
    emit_word(detours, (uint32_t)(back >> 32));
    if (call->target)
        emit_jump(detours, call->target);
    else
        emit_plain(detours, call);
}

static bool enters_loop(const struct window *window, uint64_t target)
{
    return target >= window->loop_start && target < window->loop_end;
}

static void emit_way_to(struct detours *detours, const struct window *window, uint64_t target)
{
    if (enters_loop(window, target))
        emit_count(detours, window->counter, true, true);
    emit_jump(detours, target);
}

/* Branches get their targets last: a copy in the window, or a way out after it. */
static void emit_window(struct detours *detours, const struct window *window)
{
    size_t count = (size_t)(window->end - window->first);
    uint64_t *copies = xcalloc(count + 1, sizeof *copies);
    for (size_t i = 0; i < count; i++) {
        const struct instruction *at = &window->first[i];
        copies[i] = here(detours);
        mark(detours, at->address);
        if (at->flow == FLOW_CALL)
            emit_call(detours, at);
        else if (at->target && at->flow == FLOW_JUMP)
            EMIT(detours, 0xe9, 0, 0, 0, 0);
        else if (at->target)
            EMIT(detours, 0x0f, 0x80 | at->condition, 0, 0, 0, 0);
        else
            emit_plain(detours, at);
    }
    copies[count] = here(detours);
    emit_way_to(detours, window, window->end[-1].address + window->end[-1].size);
    for (size_t i = 0; i < count; i++) {
        const struct instruction *at = &window->first[i], *inner = window->first;
        if (!at->target || at->flow == FLOW_CALL)
            continue;
        while (inner < window->end && inner->address != at->target)
            inner++;
        uint64_t to = inner < window->end ? copies[inner - window->first] : here(detours);
        if (inner == window->end)
            emit_way_to(detours, window, at->target);
        uint32_t distance = (uint32_t)(to - copies[i + 1]);
        memcpy(detours->code.data + (copies[i + 1] - detours->start) - sizeof distance, &distance,
               sizeof distance);
    }
    free(copies);
}

/* Whether an instruction outside the window leads into the bytes from `low` to the end of its jump.
 */
static bool is_entered(const instruction_list *function, const struct window *window, uint64_t low)
{
    VEC_EACH (at, *function)
        if ((at < window->first || at >= window->end) && at->flow != FLOW_CALL &&
            at->target >= low && at->target < window->first->address + JUMP_SIZE)
            return true;
    return false;
}

/* Whether the data that an instruction names are within reach of all the detours. */
static bool stays_in_reach(const struct detours *detours, const struct instruction *at)
{
    enum { MARGIN = 1 << 20 };
    int32_t distance = 0;
    if (at->relative)
        memcpy(&distance, at->bytes + at->relative, sizeof distance);
    return llabs((int64_t)(at->address - detours->start) + distance) < INT32_MAX - MARGIN;
}

/* A call returns to the original, so it can only come last. */
static bool can_move(const struct detours *detours, const struct window *window)
{
    for (const struct instruction *at = window->first; at < window->end; at++)
        if (at->rigid || !stays_in_reach(detours, at) ||
            (at->flow == FLOW_CALL && at + 1 < window->end))
            return false;
    return true;
}

static bool jumps_through_table(const instruction_list *function)
{
    VEC_EACH (at, *function)
        if (at->flow == FLOW_JUMP && !at->target && !at->relative)
            return true;
    return false;
}

static uint64_t size_of(const struct window *window)
{
    return window->end[-1].address + window->end[-1].size - window->first->address;
}

/* Where a loop leads back into the first bytes, the window grows until it holds that loop. */
const char *detour_function(struct detours *detours, const instruction_list *function,
                            size_t padding, uint32_t counter)
{
    if (!function->count)
        return TANGLED;
    const struct instruction *last = function->items + function->count;
    struct window window = {function->items, function->items + 1, 0, 0, counter};
    while (window.end < last &&
           (size_of(&window) < JUMP_SIZE || is_entered(function, &window, window.first->address)))
        window.end++;
    if (size_of(&window) + (window.end == last ? padding : 0) < JUMP_SIZE ||
        !can_move(detours, &window))
        return TANGLED;
    VEC_PUSH(detours->diversions, (struct diversion){window.first->address, here(detours)});
    emit_count(detours, counter, false, true);
    emit_window(detours, &window);
    return NULL;
}

/* Whether the instruction can be reached from the one before, if only through padding. */
static bool is_fallen_into(const instruction_list *function, const struct instruction *at)
{
    for (; at > function->items && at[-1].filler; at--)
        VEC_EACH (other, *function)
            if (other->target == at[-1].address)
                return true;
    return at == function->items || (at[-1].flow != FLOW_JUMP && at[-1].flow != FLOW_RETURN);
}

/* The window that ends with an edge into the loop. It may not reach back before `limit`. */
static bool find_window(const instruction_list *function, const struct instruction *limit,
                        struct window *window)
{
    while (window->first > limit && size_of(window) < JUMP_SIZE)
        window->first--;
    if (size_of(window) < JUMP_SIZE || window->end[-1].flow == FLOW_CALL)
        return false;
    /* What leads into its middle would take the original edge, uncounted. */
    VEC_EACH (at, *function)
        if ((at < window->first || at >= window->end) && at->target > window->first->address &&
            at->target <= window->end[-1].address)
            return false;
    return true;
}

const char *detour_loop(struct detours *detours, const instruction_list *function, size_t first,
                        size_t last, uint32_t counter)
{
    const struct instruction *head = &function->items[first], *tail = &function->items[last];
    if (jumps_through_table(function))
        return "its function jumps through a table, so not all ways into it are known";
    if (first == 0)
        return "it starts with its function; count that";
    VEC(struct window) windows = {0};
    const struct instruction *limit = function->items + function->count;
    bool sound = true;
    for (const struct instruction *at = limit; sound && at-- > function->items;) {
        struct window window = {at, at + 1, head->address, tail->address + tail->size, counter};
        bool edge = (at->flow != FLOW_CALL && enters_loop(&window, at->target)) ||
                    (at + 1 == head && is_fallen_into(function, head));
        if (!edge || (at >= head && at <= tail) || at >= limit)
            continue;
        sound = find_window(function, at > tail ? tail + 1 : function->items, &window) &&
                can_move(detours, &window);
        limit = window.first;
        VEC_PUSH(windows, window);
    }
    for (size_t i = 0; sound && i < windows.count; i++) {
        VEC_PUSH(detours->diversions,
                 (struct diversion){windows.items[i].first->address, here(detours)});
        emit_window(detours, &windows.items[i]);
    }
    VEC_FREE(windows);
    return sound ? NULL : TANGLED;
}

uint64_t detour_call(struct detours *detours, uint64_t target, uint32_t counter, bool shared)
{
    while (detours->code.size % 64)
        EMIT(detours, 0xcc);
    uint64_t start = here(detours);
    emit_count(detours, counter, false, shared);
    emit_jump(detours, target);
    return start;
}

void detour_jump_bytes(struct diversion jump, uint8_t bytes[JUMP_SIZE])
{
    uint32_t distance = (uint32_t)(jump.to - jump.from - JUMP_SIZE);
    bytes[0] = 0xe9;
    memcpy(bytes + 1, &distance, sizeof distance);
}

uint64_t detour_origin(const struct detours *detours, uint64_t address)
{
    uint64_t origin = 0;
    VEC_EACH (at, detours->origins)
        origin = at->copy <= address && address < here(detours) ? at->origin : origin;
    return origin;
}

void detours_free(struct detours *detours)
{
    bytes_free(&detours->code);
    VEC_FREE(detours->origins);
    VEC_FREE(detours->diversions);
}
