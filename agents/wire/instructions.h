/* x86-64 machine code, as far as Sounder needs to understand it. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

enum flow { FLOW_ON, FLOW_JUMP, FLOW_BRANCH, FLOW_CALL, FLOW_RETURN };

struct instruction {
    uint64_t address;
    uint64_t target; /* of a direct jump, branch or call; else 0 */
    const uint8_t *bytes;
    enum flow flow;
    uint8_t size;
    uint8_t relative;  /* the offset of a displacement from the next instruction, or 0 */
    uint8_t modrm;     /* its offset */
    uint8_t condition; /* of a branch */
    bool rigid;        /* it would do something else at another address */
    bool filler;       /* a NOP or a trap, as between functions */
    bool saves_frame;  /* it copies the stack pointer to the frame pointer */
    bool high;         /* it uses one of r12 to r15 */
    bool stores;
    int32_t slot; /* the variable that it reads or `stores`, as an offset from the frame pointer; or
                     0 */
};

typedef VEC(struct instruction) instruction_list;

/* Why this build decodes nothing, or NULL. */
const char *instructions_obstacle(void);

/* The instructions point into `code`. Returns false, with those before, if one is not valid. */
bool instructions_decode(const uint8_t *code, size_t size, uint64_t address,
                         instruction_list *list);

/* Whether a function has a branch that leads backwards within it. */
bool instructions_loop(const instruction_list *function);

/* Whether a function keeps its variables in memory, as compilers do without optimisation. */
bool instructions_look_unoptimised(const instruction_list *function);
