/* Tells the verdict's rules how much of each place the reported problems account for. */
#pragma once

#include "engine/hypotheses.h"

/* After the hypotheses have been evaluated. Until then, `problem_time` is unknown. */
void coverage_assign(const struct hypotheses *hypotheses, struct model *model);
