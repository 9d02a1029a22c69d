/* Patterns, worked out in advance for events of one make-up. What is the same for all such events
 * is folded away, loops are unrolled, and what the patterns share is computed once. That leaves a
 * short list of operations on numbers, in which unknown is NaN. */
#pragma once

#include "asl/eval.h"

/* Where an attribute's number will be for each run of the formula, or NULL if the host's `read`
 * gives a value that never changes. Such a number is never infinite. */
typedef const double *asl_locator(void *context, const void *object, int attribute);

struct asl_formula *asl_formula_create(const struct asl_program *program,
                                       const struct asl_host *host, asl_locator *locate);
void asl_formula_destroy(struct asl_formula *formula);

/* Adds the sum of a pattern over those of the events that it places `at`, and returns where each
 * run leaves it. Returns NULL for a pattern that only asl_eval can run. */
const double *asl_formula_add(struct asl_formula *formula, const struct asl_pattern *pattern,
                              const void *const *events, size_t count, const void *at);

/* Whether a result is 0 for every run. */
bool asl_formula_is_zero(const struct asl_formula *formula, const double *result);

/* After the last addition, and before the first run. */
void asl_formula_finish(struct asl_formula *formula);
void asl_formula_run(const struct asl_formula *formula);
