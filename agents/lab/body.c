#include "agents/lab/body.h"

#include "base/vec.h"

#include <stdio.h>
#include <string.h>

static const resources FLAGS = RESOURCE(CARRY) | RESOURCE(OTHER_FLAGS);

int register_number(ZydisRegister name)
{
    int id = (uint8_t)ZydisRegisterGetId(
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name));
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return id;
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return FIRST_VECTOR + id;
    case ZYDIS_REGCLASS_MASK:
        return FIRST_MASK + ZydisRegisterGetId(name);
    default:
        return -1;
    }
}

static resources resource_of(ZydisRegister name)
{
    int number = register_number(name);
    return number < 0 ? 0 : RESOURCE(number);
}

static bool is_named(const struct operation *operation, const char *part)
{
    return strstr(ZydisMnemonicGetString(operation->code.mnemonic), part);
}

int body_find(const struct body *body, uint64_t address)
{
    for (int i = 0; i < body->count; i++)
        if (body->operations[i].facts->address == address)
            return i;
    return EXIT;
}

static bool leaves_a_part(const struct operation *operation, const ZydisDecodedOperand *operand)
{
    ZydisMnemonic name = operation->code.mnemonic;
    if (register_number(operand->reg.value) < FIRST_VECTOR)
        return operand->size < 32;
    bool clears = name == ZYDIS_MNEMONIC_MOVD || name == ZYDIS_MNEMONIC_MOVQ ||
                  ((name == ZYDIS_MNEMONIC_MOVSD || name == ZYDIS_MNEMONIC_MOVSS) &&
                   operation->operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY);
    return operation->code.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && operand->size < 128 &&
           !clears;
}

static void take_register(struct operation *operation, const ZydisDecodedOperand *operand)
{
    bool no_mask =
        operand->encoding == ZYDIS_OPERAND_ENCODING_MASK && operand->reg.value == ZYDIS_REGISTER_K0;
    resources resource = no_mask ? 0 : resource_of(operand->reg.value);
    if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
        operation->reads |= resource;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        operation->writes |= resource;
    if (operand->actions & ZYDIS_OPERAND_ACTION_WRITE && !leaves_a_part(operation, operand))
        operation->kills |= resource;
}

static void take_memory(struct operation *operation, const ZydisDecodedOperand *operand)
{
    resources address = resource_of(operand->mem.base) | resource_of(operand->mem.index);
    operation->reads |= address;
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN || is_named(operation, "prefetch"))
        return;
    operation->memory = operand;
    operation->locates |= address;
    operation->loads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    operation->stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    operation->facts->width = operand->size / 8;
}

static void take_flags(struct operation *operation)
{
    enum { OTHERS = ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF | ZYDIS_CPUFLAG_PF };
    const ZydisAccessedFlags *flags = operation->code.cpu_flags;
    if (!flags)
        return;
    unsigned written = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
    operation->reads |= (flags->tested & ZYDIS_CPUFLAG_CF ? RESOURCE(CARRY) : 0) |
                        (flags->tested & OTHERS ? RESOURCE(OTHER_FLAGS) : 0);
    operation->writes |= (written & ZYDIS_CPUFLAG_CF ? RESOURCE(CARRY) : 0) |
                         (written & OTHERS ? RESOURCE(OTHER_FLAGS) : 0);
    operation->kills |= (operation->writes & RESOURCE(CARRY)) |
                        ((written & OTHERS) == OTHERS ? RESOURCE(OTHER_FLAGS) : 0);
}

/* A register less itself is zero, whatever it was. */
static bool is_zeroing(const struct operation *operation)
{
    if (operation->code.operand_count_visible < 2)
        return false;
    const ZydisDecodedOperand *last =
        &operation->operands[operation->code.operand_count_visible - 1];
    return (is_named(operation, "xor") || operation->code.mnemonic == ZYDIS_MNEMONIC_SUB) &&
           last->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER && last->reg.value == last[-1].reg.value;
}

/* A gather has as many lanes as both its indices and its data have room for. */
static unsigned count_lanes(const struct operation *operation)
{
    const ZydisDecodedOperand *data =
        &operation->operands[operation->stores ? operation->code.operand_count_visible - 1 : 0];
    unsigned index_bits =
        is_named(operation, "gatherq") || is_named(operation, "scatterq") ? 64 : 32;
    unsigned indices =
        ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operation->memory->mem.index) /
        index_bits;
    unsigned elements = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, data->reg.value) /
                        operation->memory->size;
    return indices < elements ? indices : elements;
}

static void find_resources(struct operation *operation)
{
    if (operation->code.mnemonic == ZYDIS_MNEMONIC_NOP)
        return;
    for (int i = 0; i < operation->code.operand_count; i++) {
        if (operation->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
            take_register(operation, &operation->operands[i]);
        if (operation->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            take_memory(operation, &operation->operands[i]);
    }
    take_flags(operation);
    operation->reads = is_zeroing(operation) ? 0 : operation->reads;
    operation->facts->divides = is_named(operation, "div") ||
                                (is_named(operation, "sqrt") && !is_named(operation, "rsqrt"));
    if (operation->code.mnemonic == ZYDIS_MNEMONIC_DIV ||
        operation->code.mnemonic == ZYDIS_MNEMONIC_IDIV)
        operation->locates |= operation->reads;
    if (!operation->memory)
        return;
    resources masks = operation->reads & (RESOURCE(CARRY) - RESOURCE(FIRST_MASK));
    operation->lanes =
        operation->memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB ? count_lanes(operation) : 0;
    operation->rigid = operation->lanes || masks || is_named(operation, "maskmov");
    /* Without mask registers, the mask is the last operand of a gather and the second of a move. */
    if (operation->rigid)
        operation->locates |=
            masks ? masks : resource_of(operation->operands[operation->lanes ? 2 : 1].reg.value);
}

static bool can_be_copied(const struct operation *operation)
{
    const ZydisDecodedInstruction *code = &operation->code;
    switch (code->meta.category) {
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_X87_ALU:
    case ZYDIS_CATEGORY_FCMOV:
    case ZYDIS_CATEGORY_AMX_TILE:
    case ZYDIS_CATEGORY_RDWRFSGS:
        return false;
    case ZYDIS_CATEGORY_COND_BR:
        return (code->opcode & 0xf0) == 0x70 || (code->opcode & 0xf0) == 0x80;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return code->raw.imm[0].is_relative;
    default:
        break;
    }
    for (int i = code->operand_count_visible; i < code->operand_count; i++)
        if (operation->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            return false;
    return code->mnemonic != ZYDIS_MNEMONIC_PAUSE && code->mnemonic != ZYDIS_MNEMONIC_RDTSC &&
           code->mnemonic != ZYDIS_MNEMONIC_RDTSCP && code->mnemonic != ZYDIS_MNEMONIC_ENTER;
}

static bool decode(struct operation *operation)
{
    struct studied *facts = operation->facts;
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              (ZyanUPointer)ZYDIS_PADDING_DISABLED);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, facts->bytes, facts->size, &operation->code,
                                           operation->operands)))
        return false;
    ZydisFormatterFormatInstruction(&formatter, &operation->code, operation->operands,
                                    operation->code.operand_count_visible, facts->text,
                                    sizeof facts->text, facts->address, NULL);
    return can_be_copied(operation);
}

static int successor(const struct body *body, uint64_t address)
{
    int index = body_find(body, address);
    return index != EXIT && body->operations[index].facts->entry ? EXIT : index;
}

static void link_up(const struct body *body, struct operation *operation)
{
    const ZydisDecodedInstruction *code = &operation->code;
    uint64_t after = operation->facts->address + code->length;
    operation->next =
        code->meta.category == ZYDIS_CATEGORY_UNCOND_BR ? NOWHERE : successor(body, after);
    operation->jump = code->raw.imm[0].is_relative
                          ? successor(body, after + (uint64_t)code->raw.imm[0].value.s)
                          : NOWHERE;
}

static int64_t displacement_of(const struct operation *operation)
{
    bool relative = operation->memory->mem.base == ZYDIS_REGISTER_RIP;
    return operation->memory->mem.disp.value +
           (relative ? (int64_t)operation->facts->address + operation->code.length : 0);
}

static bool overlap(const struct operation *a, const struct operation *b)
{
    return a->memory->mem.base == b->memory->mem.base &&
           a->memory->mem.segment == b->memory->mem.segment &&
           displacement_of(a) < displacement_of(b) + b->facts->width &&
           displacement_of(b) < displacement_of(a) + a->facts->width;
}

/* Each store to a fixed address is like a register of its own, which the loads from there read. The
 * last of those registers is shared, and so never killed. */
static void find_slots(struct body *body)
{
    resources written = 0;
    OPERATIONS_EACH (operation, body)
        written |= operation->writes;
    OPERATIONS_EACH (operation, body)
        operation->fixed = operation->memory && !operation->rigid &&
                           operation->memory->mem.index == ZYDIS_REGISTER_NONE &&
                           !(resource_of(operation->memory->mem.base) & written);
    int count = 0;
    OPERATIONS_EACH (store, body) {
        if (!store->fixed || !store->stores)
            continue;
        bool shared = count == SLOTS - 1;
        resources slot = RESOURCE(FIRST_SLOT + count);
        count += !shared;
        store->writes |= slot;
        OPERATIONS_EACH (other, body) {
            if (!other->fixed || !overlap(store, other))
                continue;
            other->reads |= other->loads ? slot : 0;
            bool covers = other->stores && displacement_of(other) == displacement_of(store) &&
                          other->facts->width >= store->facts->width;
            other->kills |= covers && !shared ? slot : 0;
        }
    }
}

/* What is needed before each instruction. With `all`, every instruction's own reads are. */
static void flow_backwards(const struct body *body, resources *before, bool all, bool inner)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = body->count - 1; i >= 0; i--) {
            const struct operation *operation = &body->operations[i];
            if (inner && !operation->facts->inner)
                continue;
            resources after = (operation->next >= 0 ? before[operation->next] : 0) |
                              (operation->jump >= 0 ? before[operation->jump] : 0);
            bool needed = all || operation->jump != NOWHERE || operation->pinned ||
                          (operation->writes & after);
            if (!all)
                operation->facts->steers = needed;
            resources now = before[i] | (after & ~operation->kills) | operation->locates |
                            (needed ? operation->reads : 0);
            changed |= now != before[i];
            before[i] = now;
        }
    }
}

/* Returns whether it makes a chain more than a sum, whose terms could be added in any order. */
static bool count_operation(struct study *study, const struct operation *operation)
{
    ZydisInstructionCategory category = operation->code.meta.category;
    if (operation_branches(operation) && operation->jump >= 0 && operation->next >= 0)
        study->inner_branches +=
            study->code[operation->jump].inner && study->code[operation->next].inner;
    bool computes = operation->writes && !operation->facts->steers && operation->reads &&
                    !is_named(operation, "mov") && category != ZYDIS_CATEGORY_CONVERT;
    if (!computes)
        return false;
    const char *name = ZydisMnemonicGetString(operation->code.mnemonic),
               *suffix = name + strlen(name) - 2;
    bool in_vectors = operation->writes & (RESOURCE(FIRST_MASK) - RESOURCE(FIRST_VECTOR));
    bool bitwise = is_named(operation, "andp") || is_named(operation, "andnp") ||
                   is_named(operation, "orp") || is_named(operation, "blend");
    bool scalar = !in_vectors || ((strcmp(suffix, "sd") == 0 || strcmp(suffix, "ss") == 0) &&
                                  name[name[0] == 'v'] != 'p');
    study->scalar_operations += scalar;
    study->vector_operations += !scalar && !bitwise;
    bool adds = (is_named(operation, "add") || is_named(operation, "sub")) &&
                !is_named(operation, "132") && !is_named(operation, "213");
    study->sums += operation->facts->carries && adds && in_vectors;
    return operation->facts->carries && !adds && in_vectors;
}

/* A value is carried if the next iteration reads it, and a chain if its new value depends on its
 * old. */
static resources find_chains(const struct body *body, resources candidates)
{
    resources chains = 0;
    for (int number = 0; number < FIRST_SLOT + SLOTS; number++) {
        resources seed = candidates & RESOURCE(number), tainted = seed;
        for (int k = 0; seed && k < body->count; k++) {
            const struct operation *operation =
                &body->operations[((int)body->study->head + k) % body->count];
            if (operation->facts->inner)
                tainted = operation->reads & tainted ? tainted | operation->writes
                                                     : tainted & ~operation->kills;
        }
        chains |= tainted & seed;
    }
    return chains;
}

/* Follows what the load gives through the inner loop, twice round, back to its own address. */
static bool chases(const struct body *body, int load)
{
    resources tainted = body->operations[load].writes;
    for (int k = 1; k <= 2 * body->count; k++) {
        const struct operation *operation = &body->operations[(load + k) % body->count];
        if (k % body->count == 0 && operation->locates & tainted)
            return true;
        if (operation->facts->inner)
            tainted = (operation->reads | operation->locates) & tainted
                          ? tainted | operation->writes
                          : tainted & ~operation->kills;
    }
    return false;
}

void body_slice(struct body *body)
{
    struct study *study = body->study;
    resources *needed = xcalloc((size_t)body->count, sizeof *needed),
              *live = xcalloc((size_t)body->count, sizeof *live);
    flow_backwards(body, needed, false, false);
    flow_backwards(body, live, true, true);
    resources written = 0;
    OPERATIONS_EACH (operation, body)
        written |= operation->facts->inner ? operation->writes : 0;
    body->carried = find_chains(body, live[study->head] & written & ~needed[study->head] & ~FLAGS);
    study->scalar_operations = study->vector_operations = study->inner_branches = study->sums = 0;
    resources tainted = body->carried;
    bool recurs = false;
    for (int k = 0; k < body->count; k++) {
        const struct operation *operation = &body->operations[((int)study->head + k) % body->count];
        if (!operation->facts->inner)
            continue;
        operation->facts->chases = operation->loads && operation->facts->steers &&
                                   chases(body, (int)(operation - body->operations));
        operation->facts->carries =
            operation->feeds || (!operation->facts->steers && (operation->reads & tainted) &&
                                 operation->writes && !is_named(operation, "mov"));
        tainted = operation->reads & tainted ? tainted | operation->writes
                                             : (tainted & ~operation->kills) | body->carried;
        recurs |= count_operation(study, operation);
    }
    study->sums = recurs ? 0 : study->sums;
    free(needed);
    free(live);
}

int body_decode(struct body *body, struct study *study, struct error *error)
{
    *body = (struct body){study, xcalloc(study->count, sizeof *body->operations), (int)study->count,
                          .bias = body->bias};
    for (int i = 0; i < body->count; i++) {
        struct operation *operation = &body->operations[i];
        struct studied *facts = operation->facts = &study->code[i];
        facts->variable = NO_VARIABLE;
        if (decode(operation))
            continue;
        if (!facts->entry)
            return error_set(error, "it has an instruction that a copy cannot repeat, `%s`",
                             facts->text);
        *facts = (struct studied){.bytes = {0x90}, .size = 1, .entry = true};
        decode(operation);
    }
    OPERATIONS_EACH (operation, body) {
        link_up(body, operation);
        find_resources(operation);
        body->used |= operation->reads | operation->writes;
        body->vex |= operation->code.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    }
    find_slots(body);
    resources *live = xcalloc((size_t)body->count, sizeof *live);
    flow_backwards(body, live, true, false);
    /* The count of iterations changes all flags but the carry. */
    bool countable = !(live[study->head] & RESOURCE(OTHER_FLAGS));
    free(live);
    body_slice(body);
    return countable ? 0 : error_set(error, "it keeps a condition from one iteration to the next");
}

void body_free(struct body *body)
{
    free(body->operations);
}
