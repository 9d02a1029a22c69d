/* The search strategies. */
#pragma once

#include "engine/search.h"

/* Ends with NULL; the first is the default. */
extern const struct strategy *const strategies[];

/* Letter case is ignored. NULL if there is none of that name. */
const struct strategy *strategy_find(const char *name);

/* Whether the property is of that family, or of none: then it is the user's own, and was given to
 * be searched. */
bool strategy_takes(const struct asl_property *property, const char *family);

bool strategy_is_of(const struct asl_property *property, const char *family);

/* These families need other runs. */
#define FAMILY_HISTORY "History"
#define FAMILY_SCALING "Scaling"

extern const struct strategy strategy_scaling;

/* No --strategy names these: they are those of `watch` and `centre`, and of `compare`. */
extern const struct strategy strategy_watch, strategy_history;
