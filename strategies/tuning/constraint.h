/* A condition between parameters, such as `rows * columns <= 64`. It is compiled as ASL. */
#pragma once

#include "strategies/tuning/space.h"

struct constraint *constraint_compile(const struct space *space, const char *text,
                                      struct error *error);
void constraint_destroy(struct constraint *constraint);

const char *constraint_text(const struct constraint *constraint);

/* One that cannot be decided, as after a division by zero, does not hold. */
bool constraint_holds(struct constraint *constraint, const struct space *space,
                      const struct setting *setting);
