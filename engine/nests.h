/* Finds the loop around an instruction, and the loops around that. A call ends a loop, since a copy
 * cannot follow it. */
#pragma once

#include "agents/wire/instructions.h"
#include "agents/wire/study.h"

#include <stddef.h>

enum nest_role { NEST_OUTSIDE, NEST_ENTRY, NEST_OUTER, NEST_INNER };

/* The nest is the outermost loop that spends most of its time in the inner one. `seconds` and
 * `roles` are by instruction. Returns the inner loop's head, or -1 if there is no loop. */
long nest_find(const instruction_list *function, const double *seconds, size_t hot, size_t most,
               uint8_t *roles);

/* Makes the nest and its entries the study's code. Returns false if they do not all fit. */
bool nest_copy(const instruction_list *function, const uint8_t *roles, long head,
               struct study *study);

/* The instruction that has the address, or -1. */
long nest_index(const instruction_list *function, uint64_t address);
