/* The nodes of a step, which are places once it has several. */
#pragma once

#include "engine/model.h"

void nodes_fill(struct model *model, struct step *step, struct evidence *evidence);

/* How many nodes the steps have used. A node may have had several agents, one after the other. */
int nodes_count(const struct model *model);
