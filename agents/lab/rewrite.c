#include "agents/lab/rewrite.h"

#include "base/vec.h"

#include <stdio.h>
#include <string.h>

#define RAX in_register(ZYDIS_REGISTER_RAX)
#define RCX in_register(ZYDIS_REGISTER_RCX)

static int memory_index(const struct operation *operation)
{
    return (int)(operation->memory - operation->operands);
}

/* The program's thread pointer is in GS, since the lab needs its own. */
static ZydisEncoderRequest request_of(const struct rewriter *rewriter,
                                      const struct operation *operation)
{
    ZydisEncoderRequest request = {0};
    ZydisEncoderDecodedInstructionToEncoderRequest(&operation->code, operation->operands,
                                                   operation->code.operand_count_visible, &request);
    for (int i = 0; i < request.operand_count; i++)
        if (request.operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            request.operands[i].mem.base == ZYDIS_REGISTER_RIP)
            request.operands[i].mem.displacement +=
                (int64_t)(rewriter->body->bias + operation->facts->address +
                          operation->code.length);
    if (request.prefixes & ZYDIS_ATTRIB_HAS_SEGMENT_FS)
        request.prefixes ^= ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS;
    request.allowed_encodings = ZYDIS_ENCODABLE_ENCODING_DEFAULT;
    return request;
}

static void keep(struct rewriter *rewriter, const struct operation *operation)
{
    if (operation->code.mnemonic == ZYDIS_MNEMONIC_NOP)
        return;
    if (operation->code.attributes & (ZYDIS_ATTRIB_IS_RELATIVE | ZYDIS_ATTRIB_HAS_SEGMENT_FS))
        put_request(rewriter->assembler, request_of(rewriter, operation));
    else
        put_bytes(rewriter->assembler, operation->facts->bytes, operation->facts->size);
}

/* Two accesses to one line would wait for each other, so each gets its own. */
static void redirect(struct rewriter *rewriter, const struct operation *operation)
{
    ZydisEncoderRequest request = request_of(rewriter, operation);
    ZydisEncoderOperand *operand = &request.operands[memory_index(operation)];
    *operand =
        at_address(rewriter->assembler->workspace->scratch[rewriter->scratch++ % SCRATCH_LINES],
                   operand->mem.size);
    request.prefixes &= ~ZYDIS_ATTRIB_HAS_SEGMENT;
    request.address_size_hint = ZYDIS_ADDRESS_SIZE_HINT_NONE;
    if (!try_request(rewriter->assembler, request))
        keep(rewriter, operation);
}

static void put_zero(struct rewriter *rewriter, int number)
{
    ZydisEncoderOperand vector = in_numbered(ZYDIS_REGCLASS_XMM, (number - FIRST_VECTOR) & 31);
    if (number < FIRST_VECTOR)
        PUT(rewriter->assembler, MOV, in_numbered(ZYDIS_REGCLASS_GPR32, number), immediate(0));
    else if (number >= FIRST_VECTOR + 16)
        PUT(rewriter->assembler, VPXORD, vector, in_register(ZYDIS_REGISTER_K0), vector, vector);
    else if (rewriter->body->vex)
        PUT(rewriter->assembler, VXORPS, vector, vector, vector);
    else
        PUT(rewriter->assembler, XORPS, vector, vector);
}

/* The register that it writes first, or -1. */
static int destination_of(const struct operation *operation)
{
    const ZydisDecodedOperand *first = operation->operands;
    int number = first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                         first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE
                     ? register_number(first->reg.value)
                     : -1;
    return number < FIRST_MASK ? number : -1;
}

/* Of an instruction that loads and computes, the load alone. */
static void only_load(struct rewriter *rewriter, const struct operation *operation)
{
    int destination = destination_of(operation);
    unsigned width = operation->facts->width;
    bool vex = rewriter->body->vex;
    ZydisEncoderRequest original = request_of(rewriter, operation);
    ZydisEncoderOperand source = original.operands[memory_index(operation)];
    ZydisMnemonic name = width == 4   ? (vex ? ZYDIS_MNEMONIC_VMOVSS : ZYDIS_MNEMONIC_MOVSS)
                         : width == 8 ? (vex ? ZYDIS_MNEMONIC_VMOVSD : ZYDIS_MNEMONIC_MOVSD)
                                      : (vex ? ZYDIS_MNEMONIC_VMOVUPS : ZYDIS_MNEMONIC_MOVUPS);
    ZydisEncoderRequest load;
    if (destination < FIRST_VECTOR) {
        load = REQUEST(
            width < 4 ? ZYDIS_MNEMONIC_MOVZX : ZYDIS_MNEMONIC_MOV,
            in_numbered(width == 8 ? ZYDIS_REGCLASS_GPR64 : ZYDIS_REGCLASS_GPR32, destination & 15),
            source);
    } else {
        ZydisEncoderOperand vector = in_numbered(width == 64   ? ZYDIS_REGCLASS_ZMM
                                                 : width == 32 ? ZYDIS_REGCLASS_YMM
                                                               : ZYDIS_REGCLASS_XMM,
                                                 destination - FIRST_VECTOR);
        load = width == 64 || destination >= FIRST_VECTOR + 16
                   ? REQUEST(name, vector, in_register(ZYDIS_REGISTER_K0), source)
                   : REQUEST(name, vector, source);
    }
    load.prefixes = original.prefixes & ZYDIS_ATTRIB_HAS_SEGMENT;
    if (destination < 0 || !try_request(rewriter->assembler, load))
        keep(rewriter, operation);
}

/* Leaving a load out would chain the iterations through its register, so it becomes a move. */
static void without_access(struct rewriter *rewriter, const struct operation *operation)
{
    int destination = destination_of(operation);
    bool moves = operation->code.meta.category == ZYDIS_CATEGORY_DATAXFER || operation->lanes;
    if (moves && operation->stores)
        return;
    if (destination >= FIRST_VECTOR && rewriter->constant >= 0) {
        ZydisEncoderRequest request = request_of(rewriter, operation);
        ZydisEncoderOperand constant =
            in_numbered(ZydisRegisterGetClass(operation->operands->reg.value), rewriter->constant);
        request.operands[memory_index(operation)] = constant;
        request.evex.broadcast = ZYDIS_BROADCAST_MODE_INVALID;
        request.address_size_hint = ZYDIS_ADDRESS_SIZE_HINT_NONE;
        request.prefixes = 0;
        if (moves)
            request = REQUEST(rewriter->body->vex ? ZYDIS_MNEMONIC_VMOVAPS : ZYDIS_MNEMONIC_MOVAPS,
                              request.operands[0], constant);
        if (try_request(rewriter->assembler, request))
            return;
    }
    if (moves && destination >= 0)
        put_zero(rewriter, destination);
    else if (operation->rigid)
        keep(rewriter, operation);
    else
        redirect(rewriter, operation);
}

static ZydisMnemonic mnemonic_named(const char *name)
{
    for (int i = 0; i <= ZYDIS_MNEMONIC_MAX_VALUE; i++)
        if (strcmp(ZydisMnemonicGetString((ZydisMnemonic)i), name) == 0)
            return (ZydisMnemonic)i;
    return ZYDIS_MNEMONIC_INVALID;
}

/* A division becomes a multiplication, and so does a root, or else a move. */
static void without_divide(struct rewriter *rewriter, const struct operation *operation)
{
    const char *name = ZydisMnemonicGetString(operation->code.mnemonic);
    bool integer = strlen(name) <= strlen("idiv"), packed_root = strstr(name, "sqrtp");
    char other[16];
    snprintf(other, sizeof other, "%s%s%s", *name == 'v' ? "v" : "", packed_root ? "movu" : "mul",
             integer ? "" : name + strlen(name) - 2);
    ZydisEncoderRequest request = request_of(rewriter, operation);
    request.mnemonic = mnemonic_named(other);
    if (!packed_root && *name == 's') /* it would multiply by the last result */
        put_zero(rewriter, destination_of(operation));
    put_request(rewriter->assembler, request);
}

/* Neither the flags nor any register may change; the caller has put RCX aside. */
static void put_record(struct rewriter *rewriter, int index, const ZydisEncoderOperand *value)
{
    struct assembler *assembler = rewriter->assembler;
    ZydisEncoderOperand cursor = at_address(&assembler->workspace->cursor, 8);
    PUT(assembler, MOV, RCX, cursor);
    PUT(assembler, MOV, in_memory(ZYDIS_REGISTER_RCX, 0, 8), *value);
    PUT(assembler, MOV, in_memory(ZYDIS_REGISTER_RCX, RECORD_SHIFT / 8, 2), immediate(index));
    PUT(assembler, LEA, RCX, in_memory(ZYDIS_REGISTER_RCX, 8, 8));
    PUT(assembler, MOV, cursor, RCX);
    PUT(assembler, MOV, RCX, at_address(&assembler->workspace->spills[1], 8));
}

void rewrite_record(struct rewriter *rewriter, int index, bool taken)
{
    ZydisEncoderOperand way = immediate(taken);
    PUT(rewriter->assembler, MOV, at_address(&rewriter->assembler->workspace->spills[1], 8), RCX);
    put_record(rewriter, index, &way);
}

static void record_access(struct rewriter *rewriter, const struct operation *operation)
{
    struct assembler *assembler = rewriter->assembler;
    struct workspace *workspace = assembler->workspace;
    ZydisEncoderOperand address = request_of(rewriter, operation).operands[memory_index(operation)],
                        rax = RAX;
    address.mem.size = 8;
    PUT(assembler, MOV, at_address(&workspace->spills[0], 8), RAX);
    PUT(assembler, MOV, at_address(&workspace->spills[1], 8), RCX);
    if (operation->lanes) {
        ZydisEncoderOperand indices = in_register(address.mem.index);
        ZydisEncoderOperand lanes =
            at_address(workspace->lanes,
                       ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, address.mem.index) / 8U);
        if (!try_request(assembler, REQUEST(ZYDIS_MNEMONIC_VMOVUPS, lanes, indices)))
            PUT(assembler, VMOVUPS, lanes, in_register(ZYDIS_REGISTER_K0), indices);
        address.mem.index =
            address.mem.base == ZYDIS_REGISTER_RAX ? ZYDIS_REGISTER_RCX : ZYDIS_REGISTER_RAX;
    }
    const char *name = ZydisMnemonicGetString(operation->code.mnemonic);
    bool wide = strstr(name, "erq");
    for (unsigned lane = 0; lane < operation->lanes || !lane; lane++) {
        if (operation->lanes && wide)
            PUT(assembler, MOV, in_register(address.mem.index),
                at_address(workspace->lanes + lane, 8));
        else if (operation->lanes)
            PUT(assembler, MOVSXD, in_register(address.mem.index),
                at_address((int32_t *)workspace->lanes + lane, 4));
        PUT(assembler, LEA, RAX, address);
        put_record(rewriter, (int)(operation - rewriter->body->operations), &rax);
        PUT(assembler, MOV, RAX, at_address(&workspace->spills[0], 8));
    }
}

static bool is_redirected(const struct recipe *recipe, const struct operation *operation)
{
    if (!operation->memory || operation->rigid)
        return false;
    if (recipe->kind == VARIANT_NO_REDUCTION) /* a sum may be kept in memory */
        return operation->stores && operation->facts->inner && !operation->loads &&
               (operation->stays || operation->feeds);
    return recipe->kind == VARIANT_L1 && operation->moves &&
           (recipe->variable == NO_VARIABLE || recipe->variable == operation->facts->variable);
}

void rewrite_operation(struct rewriter *rewriter, const struct operation *operation)
{
    enum variant_kind kind = rewriter->recipe.kind;
    if (rewriter->recipe.traced && operation->memory)
        record_access(rewriter, operation);
    bool spare = !operation->facts->steers;
    if (spare && (kind == VARIANT_CONTROL || (kind == VARIANT_MEMORY && !operation->memory)))
        return;
    if (spare && kind == VARIANT_MEMORY && !operation->stores && !operation->rigid)
        only_load(rewriter, operation);
    else if (spare && kind == VARIANT_ARITHMETIC && operation->memory && !operation->fixed)
        without_access(rewriter, operation);
    else if (spare && kind == VARIANT_NO_DIVIDE && operation->facts->divides)
        without_divide(rewriter, operation);
    else if (spare && is_redirected(&rewriter->recipe, operation))
        redirect(rewriter, operation);
    else
        keep(rewriter, operation);
}

void rewrite_head(struct rewriter *rewriter)
{
    if (rewriter->recipe.traced)
        rewrite_record(rewriter, ITERATION_RECORD, false);
    for (int number = 0; rewriter->recipe.kind == VARIANT_NO_REDUCTION && number < FIRST_MASK;
         number++)
        if (rewriter->body->carried & RESOURCE(number))
            put_zero(rewriter, number);
}
