/* The search strategies. */
#pragma once

#include "engine/search.h"

/* Ends with NULL; the first is the default. */
extern const struct strategy *const strategies[];

/* Letter case is ignored. NULL if there is none of that name. */
const struct strategy *strategy_find(const char *name);
