/* What differs around two runs: the command, the binaries, the kernel and the nodes. */
#pragma once

#include "db/comparison.h"
#include "engine/model.h"

void changes_find(struct db_comparison *comparison, const struct model *before,
                  const struct model *after);
