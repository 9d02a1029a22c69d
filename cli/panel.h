/* The live view, at the foot of a terminal that the program is writing to as well. */
#pragma once

#include "db/db.h"

#include <stdbool.h>
#include <stdint.h>

bool panel_is_possible(void);

/* A search's `observe`. */
void panel_observe(struct db *db, int64_t run, const char *purpose, const char *reason);
