/* Makes one mean rank of a pool's sums. */
#pragma once

#include "engine/model.h"

/* For a step that has a pool, once its places have their values. */
void means_fill(const struct model *model, struct step *step);
