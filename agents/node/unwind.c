#include "agents/node/unwind.h"

#include "agents/node/unwind_rules.h"
#include "agents/node/unwind_space.h"

#include <string.h>

/* Return addresses may carry a signature in their upper bits on aarch64. */
#if defined(__aarch64__)
static const uint64_t ADDRESS_MASK = (1ULL << 48) - 1;
static const bool IS_X86 = false;
#else
static const uint64_t ADDRESS_MASK = ~0ULL;
static const bool IS_X86 = true;
#endif

/* Throughout, 0 stands for a value that is not known. */
struct walk {
    struct space *space;
    const char *stack;
    uint64_t base; /* the address of the copy's first byte */
    size_t size;
    struct registers registers;
    bool called; /* the program counter is a return address */
};

static uint64_t word_at(const struct walk *walk, uint64_t address)
{
    uint64_t word = 0, offset = address - walk->base;
    if (offset < walk->size && walk->size - offset >= sizeof word)
        memcpy(&word, walk->stack + offset, sizeof word);
    return word;
}

static uint64_t evaluate(const struct walk *walk, struct formula formula, uint64_t cfa)
{
    const uint64_t bases[] = {[BASE_SP] = walk->registers.sp,
                              [BASE_FP] = walk->registers.fp,
                              [BASE_LINK] = walk->registers.link,
                              [BASE_CFA] = cfa};
    if (!bases[formula.base])
        return 0;
    uint64_t value = bases[formula.base] + (uint64_t)formula.offset;
    return formula.load ? word_at(walk, value) : value;
}

/* Guesses on x86-64, where the tables or a register are missing. Each must lead to a call. */

enum { LONGEST_CALL = 7 };

/* The length of `call *OPERAND` by its ModRM byte and the one after. */
static int indirect_call_length(uint8_t modrm, uint8_t next)
{
    int mode = modrm >> 6, operand = modrm & 7;
    if (mode == 3)
        return 2;
    bool indexed = operand == 4, absolute = mode == 0 && (indexed ? next & 7 : operand) == 5;
    return 2 + indexed + (mode == 2 || absolute ? 4 : mode);
}

/* Whether the word follows a call instruction. *target gets where a direct one leads. */
static bool is_return_address(const struct walk *walk, uint64_t word, uint64_t *target)
{
    struct code_location location = space_guess(walk->space, word - LONGEST_CALL);
    const uint8_t *code =
        location.image ? image_code(location.image, location.address, LONGEST_CALL + 1) : NULL;
    *target = 0;
    if (!code)
        return false;
    const uint8_t *end = code + LONGEST_CALL;
    if (end[-5] == 0xe8) {
        int32_t distance;
        memcpy(&distance, end - 4, sizeof distance);
        *target = word + (uint64_t)(int64_t)distance;
        return true;
    }
    for (const uint8_t *call = code; call <= end - 2; call++)
        if (call[0] == 0xff && (call[1] >> 3 & 7) == 2 &&
            indirect_call_length(call[1], call[2]) == end - call)
            return true;
    return false;
}

/* The prologue gives the frame's size. A frame that has grown since, by alloca or arguments, may
 * hold stale return addresses, so only a direct call to this very function ends it. */
static uint64_t guess_frame_pointer(const struct walk *walk, struct code_location location)
{
    const struct prologue *prologue = prologue_before(location.image, location.address);
    if (!prologue->entry)
        return 0;
    uint64_t entry = walk->registers.pc - walk->called - location.address + prologue->entry;
    uint64_t nearest = walk->registers.sp + prologue->saved + prologue->locals, target;
    for (uint64_t cfa = nearest; cfa - walk->base <= walk->size; cfa += 8)
        if (is_return_address(walk, word_at(walk, cfa - 8), &target) &&
            (cfa == nearest || target == entry))
            return cfa - 16;
    return 0;
}

/* Code without tables may be a stub that has pushed nothing, or keep a frame pointer. */
static const struct rule *guess_rule(const struct walk *walk)
{
    static const struct rule STUB = {.cfa = {BASE_SP, false, 8},
                                     .return_address = {BASE_CFA, true, -8},
                                     .fp = {BASE_FP, false, 0}};
    static const struct rule CHAIN = {.cfa = {BASE_FP, false, 16},
                                      .return_address = {BASE_CFA, true, -8},
                                      .fp = {BASE_CFA, true, -16}};
    uint64_t target;
    if (!walk->called && is_return_address(walk, word_at(walk, walk->registers.sp), &target))
        return &STUB;
    return is_return_address(walk, word_at(walk, walk->registers.fp + 8), &target) ? &CHAIN : NULL;
}

/* The walk */

static const struct rule *choose_rule(struct walk *walk, struct code_location location)
{
    const struct rule *rule = location.image ? rule_at(location.image, location.address) : NULL;
    if (!rule || !rule->found)
        return IS_X86 && location.mapped ? guess_rule(walk) : NULL;
    if (IS_X86 && rule->cfa.base == BASE_FP && !rule->cfa.load && !walk->registers.fp)
        walk->registers.fp = guess_frame_pointer(walk, location);
    return rule;
}

/* An epilogue's rules still name the slot from which the frame pointer has been restored. */
static uint64_t callers_frame_pointer(const struct walk *walk, struct formula formula, uint64_t cfa)
{
    uint64_t slot = evaluate(walk, (struct formula){formula.base, false, formula.offset}, cfa);
    bool restored = formula.load && slot && slot < walk->registers.sp;
    return restored ? walk->registers.fp : evaluate(walk, formula, cfa);
}

static bool step_to_caller(struct walk *walk, struct code_location location)
{
    const struct rule *rule = choose_rule(walk, location);
    uint64_t cfa = rule ? evaluate(walk, rule->cfa, 0) : 0;
    if (!cfa || cfa < walk->registers.sp + walk->called)
        return false;
    walk->registers = (struct registers){
        .pc = evaluate(walk, rule->return_address, cfa) & ADDRESS_MASK,
        .sp = cfa,
        .fp = callers_frame_pointer(walk, rule->fp, cfa),
    };
    walk->called = !rule->interrupted;
    return walk->registers.pc != 0;
}

/* Whether the walk leads, by sound return addresses alone, into the user's code and one call
 * beyond. */
static bool leads_to_user(struct walk walk)
{
    enum { FURTHEST = 32 };
    bool reached = false;
    uint64_t target;
    for (int i = 0; i < FURTHEST && is_return_address(&walk, walk.registers.pc, &target); i++) {
        struct code_location location = space_guess(walk.space, walk.registers.pc - 1);
        if (reached || !location.image || !rule_at(location.image, location.address)->found)
            return reached;
        reached = !location.image->object.system;
        if (!step_to_caller(&walk, location))
            return reached;
    }
    return false;
}

/* The kernels of numerical libraries are assembly without tables, with frames of any size. Their
 * callers are in the same library. */
static bool scan_for_caller(struct walk *walk, struct code_location location)
{
    struct walk trial = *walk;
    trial.called = true;
    for (uint64_t slot = walk->registers.sp; slot - walk->base < walk->size; slot += 8) {
        trial.registers = (struct registers){.pc = word_at(walk, slot), .sp = slot + 8};
        if (trial.registers.pc &&
            space_guess(walk->space, trial.registers.pc).image == location.image &&
            leads_to_user(trial)) {
            *walk = trial;
            return true;
        }
    }
    return false;
}

static bool step_out(struct walk *walk, struct code_location location)
{
    bool bare = IS_X86 && location.image && location.image->object.system &&
                !rule_at(location.image, location.address)->found;
    return (bare && scan_for_caller(walk, location)) || step_to_caller(walk, location);
}

size_t space_unwind(struct space *space, struct registers registers, const void *stack, size_t size,
                    struct frame *frames, size_t capacity)
{
    struct walk walk = {space, stack, registers.sp, size, registers, false};
    size_t count = 0;
    while (count < capacity) {
        struct code_location location = space_locate(space, walk.registers.pc - walk.called);
        if (count > 0 && !location.mapped)
            break;
        const struct object *object = location.image ? &location.image->object : NULL;
        frames[count++] = (struct frame){object, location.address};
        if (!step_out(&walk, location))
            break;
    }
    return count;
}
