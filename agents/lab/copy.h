/* A copy of the nest, changed by a recipe, that starts from a thread's registers and stops after so
 * many iterations or where the nest is left. It has no call and no system call. */
#pragma once

#include "agents/lab/rewrite.h"

/* As a double it is about 1.2, and as floats 1.3 and 1.9. */
static const uint64_t FILLING = 0x3ff3c0ca3fa28f5c;

/* The assembler must be closed either way. */
bool copy_build(struct assembler *copy, const struct body *body, const struct capture *start,
                struct recipe recipe);

/* Returns how many iterations it has made. It may fault. */
uint64_t copy_run(const struct assembler *copy, uint64_t iterations);
