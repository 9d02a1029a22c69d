/* Within asl/: operations on numbers in memory, of which a formula consists. Unknown is NaN. */
#pragma once

#include "asl/code.h"

struct gate {
    enum asl_op op;
    double *result;
    const double *a, *b, *c;
};

/* A zeroed one is empty. */
struct circuit {
    struct arena arena;
    VEC(struct gate) gates;
    struct table shared, constants; /* results by what they are; constants by their addresses */
};

void circuit_free(struct circuit *circuit);
const double *circuit_constant(struct circuit *circuit, double number);
bool circuit_is_constant(const struct circuit *circuit, const double *number);

/* Where the result will be. `op` is OP_IF, OP_KNOWN, or takes and gives scalars. Operands that it
 * does not take are NULL. */
const double *circuit_add(struct circuit *circuit, enum asl_op op, const double *a, const double *b,
                          const double *c);

/* Drops the gates that none of the results needs. */
void circuit_prune(struct circuit *circuit, const double *const *results, size_t count);
void circuit_run(const struct circuit *circuit);
