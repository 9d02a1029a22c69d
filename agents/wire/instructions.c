#include "agents/wire/instructions.h"

#ifdef HAVE_ZYDIS
#include <Zydis/Zydis.h>

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    default:
        return FLOW_ON;
    }
}

static bool is_high(ZydisRegister name)
{
    name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return name >= ZYDIS_REGISTER_R12 && name <= ZYDIS_REGISTER_R15;
}

static void read_operand(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand,
                         struct instruction *instruction)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        instruction->high |= is_high(operand->reg.value);
        instruction->rigid |=
            instruction->flow == FLOW_CALL && operand->reg.value == ZYDIS_REGISTER_RSP;
    } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
        instruction->target =
            instruction->address + instruction->size + (uint64_t)operand->imm.value.s;
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        ZydisRegister base = operand->mem.base;
        instruction->relative = base == ZYDIS_REGISTER_RIP ? decoded->raw.disp.offset : 0;
        instruction->rigid |= base == ZYDIS_REGISTER_EIP ||
                              (instruction->flow == FLOW_CALL && base == ZYDIS_REGISTER_RSP);
        if (base == ZYDIS_REGISTER_RBP && operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
            operand->mem.index == ZYDIS_REGISTER_NONE) {
            instruction->slot = (int32_t)operand->mem.disp.value;
            instruction->stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        }
    }
}

static struct instruction instruction_of(const ZydisDecodedInstruction *decoded,
                                         const ZydisDecodedOperand *operands, const uint8_t *code,
                                         uint64_t address)
{
    struct instruction instruction = {.address = address,
                                      .bytes = code,
                                      .flow = flow_of(decoded),
                                      .size = decoded->length,
                                      .modrm = decoded->raw.modrm.offset,
                                      .condition = decoded->opcode & 0xf,
                                      .filler = decoded->mnemonic == ZYDIS_MNEMONIC_NOP ||
                                                decoded->mnemonic == ZYDIS_MNEMONIC_INT3,
                                      .saves_frame =
                                          decoded->mnemonic == ZYDIS_MNEMONIC_MOV &&
                                          operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                                          operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                                          operands[0].reg.value == ZYDIS_REGISTER_RBP &&
                                          operands[1].reg.value == ZYDIS_REGISTER_RSP};
    for (int i = 0; i < decoded->operand_count_visible; i++)
        read_operand(decoded, &operands[i], &instruction);
    /* LOOP, JRCXZ and XBEGIN have no form with a condition code. */
    bool coded =
        (decoded->opcode & 0xf0) == (decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 0x70 : 0x80);
    instruction.rigid |= (instruction.flow == FLOW_BRANCH && !coded) ||
                         (instruction.flow == FLOW_ON && instruction.target) ||
                         decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    return instruction;
}

bool instructions_decode(const uint8_t *code, size_t size, uint64_t address, instruction_list *list)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    for (size_t at = 0; at < size; at += decoded.length) {
        if (!ZYAN_SUCCESS(
                ZydisDecoderDecodeFull(&decoder, code + at, size - at, &decoded, operands)))
            return false;
        VEC_PUSH(*list, instruction_of(&decoded, operands, code + at, address + at));
    }
    return true;
}

const char *instructions_obstacle(void)
{
    return NULL;
}
#else
bool instructions_decode(const uint8_t *code, size_t size, uint64_t address, instruction_list *list)
{
    (void)code, (void)size, (void)address, (void)list;
    return false;
}

const char *instructions_obstacle(void)
{
#ifdef __x86_64__
    return "Sounder was built without Zydis 4, which decodes machine code; install it, and build "
           "again";
#else
    return "machine code is decoded only on x86-64";
#endif
}
#endif

bool instructions_loop(const instruction_list *function)
{
    VEC_EACH (at, *function)
        if (at->flow != FLOW_CALL && at->target >= function->items->address &&
            at->target <= at->address)
            return true;
    return false;
}

/* Whether a later instruction of the same straight run reads what this one has stored. */
static bool is_read_back(const struct instruction *store, const struct instruction *end)
{
    enum { NEAR = 8 };
    for (const struct instruction *at = store + 1;
         at < end && at <= store + NEAR && at->flow == FLOW_ON; at++)
        if (at->slot == store->slot && !at->stores)
            return true;
    return false;
}

/* Optimised code that spills this much has first used up the registers that survive calls. */
bool instructions_look_unoptimised(const instruction_list *function)
{
    size_t slots = 0, high = 0;
    bool framed = false, reloads = false;
    VEC_EACH (at, *function) {
        framed |= at->saves_frame && at < function->items + 3;
        high += at->high;
        slots += at->slot < 0;
        reloads |=
            at->slot < 0 && at->stores && is_read_back(at, function->items + function->count);
    }
    return framed && reloads && !high && 10 * slots >= function->count;
}
