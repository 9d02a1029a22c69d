/* Numbers a run's places for the database. The table starts zeroed, and its values are to be freed.
 */
#pragma once

#include "db/db.h"
#include "engine/model.h"

/* Both give 0 for none. A path's id is that of its innermost frame. */
int id_of_place(struct table *ids, const struct place *place);
int id_of_path(struct table *ids, struct frame_list path);

/* Puts those that are new or have changed. Without a database, it takes all to be new again. */
void place_ids_put(struct table *ids, struct db *db);
