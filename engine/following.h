/* Chooses the ranks of a pool that are to be reported singly from now on. */
#pragma once

#include "engine/model.h"
#include "engine/server.h"

/* Asks for those that compute clearly longer or shorter than all that are followed. Returns whether
 * there were any. With `last`, there will be no other chance. */
bool following_extend(struct server *server, const struct model *model, bool last);
