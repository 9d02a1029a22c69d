#include "agents/node/unwind_rules.h"

#include <dwarf.h>
#include <string.h>

/* DWARF's numbers for the registers; -1 for one that the architecture lacks. */
#if defined(__aarch64__)
enum { DWARF_FP = 29, DWARF_LINK = 30, DWARF_SP = 31, DWARF_PC = -1 };
#else
enum { DWARF_FP = 6, DWARF_SP = 7, DWARF_PC = 16, DWARF_LINK = -1 };
#endif

static const struct formula UNKNOWN = {BASE_UNKNOWN, false, 0};

static struct formula constant(uint64_t value)
{
    return (struct formula){BASE_ZERO, false, (int64_t)value};
}

/* PLT stubs compute their frame from the low bits of the program counter, which loading keeps. */
static struct formula from_register(int number, uint64_t offset, uint64_t address)
{
    if (number == DWARF_PC)
        return constant(address + offset);
    enum base base = number == DWARF_SP     ? BASE_SP
                     : number == DWARF_FP   ? BASE_FP
                     : number == DWARF_LINK ? BASE_LINK
                                            : BASE_UNKNOWN;
    return (struct formula){base, false, (int64_t)offset};
}

static struct formula loaded(struct formula formula)
{
    return formula.load ? UNKNOWN : (struct formula){formula.base, true, formula.offset};
}

static struct formula combine(uint8_t operation, struct formula left, struct formula right)
{
    uint64_t a = (uint64_t)left.offset, b = (uint64_t)right.offset;
    if (left.load || right.load || right.base != BASE_ZERO)
        return UNKNOWN;
    if (operation == DW_OP_plus)
        return (struct formula){left.base, false, (int64_t)(a + b)};
    if (left.base != BASE_ZERO)
        return UNKNOWN;
    if (operation == DW_OP_and)
        return constant(a & b);
    if (operation == DW_OP_ge)
        return constant(left.offset >= right.offset);
    return operation == DW_OP_shl && b < 64 ? constant(a << b) : UNKNOWN;
}

/* Whether the operation pushes a value of its own, and which. */
static bool is_operand(const Dwarf_Op *op, uint64_t address, struct formula *value)
{
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        *value = constant(op->atom - DW_OP_lit0);
    else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        *value = from_register(op->atom - DW_OP_breg0, op->number, address);
    else if (op->atom == DW_OP_bregx)
        *value = from_register((int)op->number, op->number2, address);
    else if (op->atom == DW_OP_call_frame_cfa)
        *value = (struct formula){BASE_CFA, false, 0};
    else
        return false;
    return true;
}

/* Evaluates an expression with the registers as unknowns. */
static struct formula reduce(const Dwarf_Op *ops, size_t count, uint64_t address)
{
    struct formula stack[8];
    size_t depth = 0;
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        if (depth < COUNT_OF(stack) && is_operand(op, address, &stack[depth])) {
            depth++;
        } else if (depth > 0 && op->atom == DW_OP_deref) {
            stack[depth - 1] = loaded(stack[depth - 1]);
        } else if (depth > 0 && op->atom == DW_OP_plus_uconst) {
            stack[depth - 1] = combine(DW_OP_plus, stack[depth - 1], constant(op->number));
        } else if (depth > 1) {
            depth--;
            stack[depth - 1] = combine(op->atom, stack[depth - 1], stack[depth]);
        } else {
            return UNKNOWN;
        }
    }
    return depth ? stack[depth - 1] : UNKNOWN;
}

static struct formula cfa_of(Dwarf_Frame *frame, uint64_t address)
{
    Dwarf_Op *ops;
    size_t count;
    return dwarf_frame_cfa(frame, &ops, &count) == 0 && count ? reduce(ops, count, address)
                                                              : UNKNOWN;
}

/* The value that a register had in the caller. */
static struct formula register_of(Dwarf_Frame *frame, int number, uint64_t address)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return UNKNOWN;
    if (count == 0) /* libdw's way to say "unchanged" is no array at all */
        return ops || number == DWARF_PC ? UNKNOWN : from_register(number, 0, address);
    if (ops[0].atom == DW_OP_regx)
        return from_register((int)ops[0].number, 0, address);
    if (ops[count - 1].atom == DW_OP_stack_value)
        return reduce(ops, count - 1, address);
    return loaded(reduce(ops, count, address));
}

/* The tables' row for an address, which the caller frees; NULL if there is none. */
static Dwarf_Frame *row_at(const struct image *image, uint64_t address)
{
    Dwarf_Frame *frame;
    return image->cfi && dwarf_cfi_addrframe(image->cfi, address, &frame) == 0 ? frame : NULL;
}

const struct rule *rule_at(struct image *image, uint64_t address)
{
    struct rule *rule = table_get(&image->rules, address);
    if (rule)
        return rule;
    rule = arena_alloc(&image->arena, sizeof *rule);
    table_put(&image->rules, address, rule);
    Dwarf_Frame *frame = row_at(image, address);
    if (frame) {
        int return_register = dwarf_frame_info(frame, NULL, NULL, &rule->interrupted);
        rule->found = true;
        rule->cfa = cfa_of(frame, address);
        rule->return_address = register_of(frame, return_register, address);
        rule->fp = register_of(frame, DWARF_FP, address);
    }
    free(frame);
    return rule;
}

static uint64_t saved_bytes(Dwarf_Frame *frame, uint64_t address)
{
    static const int CALLEE_SAVED[] = {3, 6, 12, 13, 14, 15};
    int64_t lowest = 0;
    for (size_t i = 0; i < COUNT_OF(CALLEE_SAVED); i++) {
        struct formula slot = register_of(frame, CALLEE_SAVED[i], address);
        if (slot.base == BASE_CFA && slot.load && slot.offset < lowest)
            lowest = slot.offset;
    }
    return (uint64_t)-lowest;
}

/* The operand of the first `sub $N, %rsp` soon after `from`; gcc writes 128 as `add $-128`. */
static uint64_t local_bytes(struct image *image, uint64_t from, uint64_t limit)
{
    enum { REACH = 96, LONGEST = 7 };
    limit = limit < from + REACH ? limit : from + REACH;
    for (const uint8_t *code; from < limit && (code = image_code(image, from, LONGEST)); from++) {
        uint32_t wide;
        memcpy(&wide, code + 3, sizeof wide);
        if (memcmp(code, "\x48\x83\xec", 3) == 0 || memcmp(code, "\x48\x83\xc4\x80", 4) == 0)
            return code[3];
        if (memcmp(code, "\x48\x81\xec", 3) == 0)
            return wide;
    }
    return 0;
}

/* Walks back through the rows to `push %rbp`, the only one with the CFA 16 bytes above the stack
 * pointer. The row before it is the function's first. */
static struct prologue find_prologue(struct image *image, uint64_t address)
{
    enum { MOST_ROWS = 64 };
    struct prologue prologue = {0};
    bool pushed = false;
    Dwarf_Addr at = address, start, end;
    for (int i = 0; i < MOST_ROWS && !prologue.entry; i++, at = start - 1) {
        Dwarf_Frame *frame = row_at(image, at);
        if (!frame)
            break;
        dwarf_frame_info(frame, &start, &end, NULL);
        struct formula cfa = cfa_of(frame, at);
        if (i == 0)
            prologue.saved = saved_bytes(frame, at);
        if (pushed) {
            prologue.entry = start;
        } else if (cfa.base == BASE_SP && cfa.offset == 16) {
            pushed = true;
            prologue.locals = local_bytes(image, end, address);
        }
        free(frame);
    }
    return prologue;
}

const struct prologue *prologue_before(struct image *image, uint64_t address)
{
    struct prologue *prologue = table_get(&image->prologues, address);
    if (!prologue) {
        prologue = arena_alloc(&image->arena, sizeof *prologue);
        *prologue = find_prologue(image, address);
        table_put(&image->prologues, address, prologue);
    }
    return prologue;
}
