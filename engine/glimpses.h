/* The timeline of agents/wire/glimpse.h: keeps its stints, pairs them, and stores them. */
#pragma once

#include "db/pictures.h"
#include "engine/model.h"

/* False if the record is malformed. */
bool glimpses_take(struct evidence *evidence, size_t node, struct reader frame);

/* `ids` are those of place_ids.h. */
void glimpses_put(struct db *db, struct table *ids, struct model *model, const struct step *step);
