/* Times the variants of a nest in turns, each turn between two timings of the original. */
#pragma once

#include "agents/lab/burst.h"

/* Fills in the study's variants, time and noise by the deadline. */
int comparison_make(const struct specimen *specimen, const struct burst *burst, bool shares_lines,
                    double deadline, struct error *error);
