/* A setting as lines for a batch script. */
#pragma once

#include "strategies/tuning/space.h"

const char *recipe_for(const struct space *space, const struct setting *setting,
                       const char *const *command, struct arena *arena);
