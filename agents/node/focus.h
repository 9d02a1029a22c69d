/* Finds the machine code that a FUNCTION or a FILE:LINE of --focus names in one binary. */
#pragma once

#include "agents/node/unwind_objects.h"

/* Addresses are the binary's. */
struct target {
    uint64_t start, size; /* of the machine function */
    uint64_t head, tail;  /* of a loop: its first instruction and the branch back to it; else 0 */
    uint64_t line;        /* an instruction of the loop that is on the named line */
};

typedef VEC(struct target) target_list;

void focus_find(struct image *image, const char *name, target_list *targets);
