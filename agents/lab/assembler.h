/* Writes machine code, within reach of the program's own data. */
#pragma once

#include "agents/lab/body.h"
#include "agents/wire/capture.h"

enum { LINE = 64, SCRATCH_LINES = 256 };

/* What the code reads and writes of its own. Busy fields have cache lines of their own. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
struct workspace {
    struct capture start;
    _Alignas(LINE) uint64_t constant[8], lanes[8];
    uint64_t stack, spills[2], borrowed;
    uint32_t control;                /* of floating point */
    _Alignas(LINE) uint64_t counter; /* the iterations that are left, plus one */
    _Alignas(LINE) uint64_t *cursor; /* in the trace */
    _Alignas(LINE) uint64_t scratch[SCRATCH_LINES][8];
};

struct assembler {
    struct workspace *workspace;
    uint8_t *code;
    size_t size;
    bool failed;
};

/* `near` is an address of the program's code. */
bool assembler_open(struct assembler *assembler, uint64_t near);
/* Makes the code executable; false if anything could not be written. */
bool assembler_seal(struct assembler *assembler);
void assembler_close(struct assembler *assembler);

void put_bytes(struct assembler *assembler, const void *bytes, size_t size);
void put_alignment(struct assembler *assembler);

/* Returns false, and writes nothing, if there is no such instruction. A displacement from RIP is
 * the address itself. */
bool try_request(struct assembler *assembler, ZydisEncoderRequest request);
void put_request(struct assembler *assembler, ZydisEncoderRequest request);

/* Returns where its displacement lies, for aim_jump. A negative condition always holds. */
size_t put_jump(struct assembler *assembler, int condition);
void aim_jump(struct assembler *assembler, size_t jump, size_t target);

#define REQUEST(name, ...)                                                                         \
    ((ZydisEncoderRequest){.mnemonic = (name),                                                     \
                           .operand_count = sizeof((ZydisEncoderOperand[]){__VA_ARGS__}) /         \
                                            sizeof(ZydisEncoderOperand),                           \
                           .operands = {__VA_ARGS__}})
#define PUT(assembler, name, ...)                                                                  \
    put_request(assembler, REQUEST(ZYDIS_MNEMONIC_##name, __VA_ARGS__))

static inline ZydisEncoderOperand in_register(ZydisRegister name)
{
    return (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = name};
}

static inline ZydisEncoderOperand in_numbered(ZydisRegisterClass class, int number)
{
    return in_register(ZydisRegisterEncode(class, (uint8_t)number));
}

static inline ZydisEncoderOperand in_memory(ZydisRegister base, int64_t displacement, unsigned size)
{
    return (ZydisEncoderOperand){
        .type = ZYDIS_OPERAND_TYPE_MEMORY,
        .mem = {.base = base, .displacement = displacement, .size = (uint16_t)size}};
}

static inline ZydisEncoderOperand at_address(const void *address, unsigned size)
{
    return in_memory(ZYDIS_REGISTER_RIP, (int64_t)address, size);
}

static inline ZydisEncoderOperand immediate(int64_t value)
{
    return (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.s = value};
}
