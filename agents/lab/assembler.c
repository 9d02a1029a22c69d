#include "agents/lab/assembler.h"

#include <string.h>
#include <sys/mman.h>

enum { WORKSPACE_SIZE = 64 << 10, CODE_SIZE = 448 << 10, STEP = 8 << 20, STEPS = 128 };
_Static_assert(sizeof(struct workspace) <= WORKSPACE_SIZE, "the workspace must fit");

bool assembler_open(struct assembler *assembler, uint64_t near)
{
    *assembler = (struct assembler){.failed = true};
    for (int64_t step = 1; step <= STEPS; step = step > 0 ? -step : 1 - step) {
        int64_t address = (int64_t)(near / STEP * STEP) + step * STEP;
        uint8_t *mapped =
            address < STEP
                ? MAP_FAILED
                : mmap((void *)address, WORKSPACE_SIZE + CODE_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        if (mapped != MAP_FAILED) {
            *assembler =
                (struct assembler){(struct workspace *)mapped, mapped + WORKSPACE_SIZE, 0, false};
            return true;
        }
    }
    return false;
}

bool assembler_seal(struct assembler *assembler)
{
    return !assembler->failed && mprotect(assembler->code, CODE_SIZE, PROT_READ | PROT_EXEC) == 0;
}

void assembler_close(struct assembler *assembler)
{
    if (assembler->workspace)
        munmap(assembler->workspace, WORKSPACE_SIZE + CODE_SIZE);
    assembler->workspace = NULL;
}

void put_bytes(struct assembler *assembler, const void *bytes, size_t size)
{
    assembler->failed |= assembler->size + size > CODE_SIZE;
    if (assembler->failed)
        return;
    memcpy(assembler->code + assembler->size, bytes, size);
    assembler->size += size;
}

void put_alignment(struct assembler *assembler)
{
    uint8_t padding[LINE];
    size_t size = -assembler->size % LINE;
    ZydisEncoderNopFill(padding, size);
    put_bytes(assembler, padding, size);
}

/* The displacement is filled in afterwards, when the instruction's length is known. */
bool try_request(struct assembler *assembler, ZydisEncoderRequest request)
{
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZyanUSize size = sizeof bytes;
    int64_t target = 0;
    request.machine_mode = ZYDIS_MACHINE_MODE_LONG_64;
    for (int i = 0; i < request.operand_count; i++) {
        if (request.operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            request.operands[i].mem.base == ZYDIS_REGISTER_RIP) {
            target = request.operands[i].mem.displacement;
            request.operands[i].mem.displacement = INT32_MAX;
        }
    }
    if (ZYAN_FAILED(ZydisEncoderEncodeInstruction(&request, bytes, &size)))
        return false;
    if (target) {
        ZydisDecoder decoder;
        ZydisDecodedInstruction code;
        int64_t distance = target - (int64_t)(assembler->code + assembler->size + size);
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        if (distance != (int32_t)distance ||
            ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &code)))
            return false;
        memcpy(bytes + code.raw.disp.offset, &(int32_t){(int32_t)distance}, sizeof(int32_t));
    }
    put_bytes(assembler, bytes, size);
    return true;
}

void put_request(struct assembler *assembler, ZydisEncoderRequest request)
{
    assembler->failed |= !try_request(assembler, request);
}

size_t put_jump(struct assembler *assembler, int condition)
{
    if (condition < 0)
        put_bytes(assembler, "\xe9", 1);
    else
        put_bytes(assembler, (uint8_t[]){0x0f, (uint8_t)(0x80 | condition)}, 2);
    put_bytes(assembler, &(int32_t){0}, sizeof(int32_t));
    return assembler->size - sizeof(int32_t);
}

void aim_jump(struct assembler *assembler, size_t jump, size_t target)
{
    if (!assembler->failed)
        memcpy(assembler->code + jump, &(int32_t){(int32_t)(target - jump - sizeof(int32_t))},
               sizeof(int32_t));
}
