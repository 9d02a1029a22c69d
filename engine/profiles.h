/* Stores where the time and the events are: by call path, and by line as the run goes on. */
#pragma once

#include "db/pictures.h"
#include "engine/model.h"

/* `ids` are those of place_ids.h. */
void profile_put(struct db *db, struct table *ids, struct model *model, const struct step *step);
void readings_put(struct db *db, struct table *ids, struct model *model);
