/* The search's thresholds, which are constants of library/search.asl. */
#pragma once

#include "asl/program.h"

struct settings {
    double report, place, refine, rank, cause;
    double most_single, sample; /* ranks */
};

/* The value of one of the library's constants. */
double settings_constant(const struct asl_program *program, const char *name);

/* `threshold` overrides the library's unless it is NaN. */
struct settings settings_read(const struct asl_program *program, double threshold);
