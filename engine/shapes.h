/* What is known of a function from its machine code, and from the counts of its entries. */
#pragma once

#include "engine/binding.h"

/* A machine function of one of the user's, with the calls through which it was seen to be reached.
 */
struct callee {
    const struct address *address; /* any within it; NULL if the function is inlined */
    uint64_t start, size;
    VEC(const struct address *) calls;
};

/* The one with the most time. The caller frees `calls`. */
struct callee shapes_callee(struct model *model, const struct place *function);
