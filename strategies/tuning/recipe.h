/* A setting as lines for a batch script. */
#pragma once

#include "strategies/tuning/space.h"

/* `unbuilt` says that the folder holds another build, which make would take for up to date. */
const char *recipe_for(const struct space *space, const struct setting *setting,
                       const char *const *command, bool unbuilt, struct arena *arena);
