/* Within db/: copies a run from one database into another of the same format. */
#pragma once

#include "db/db.h"

#include <stdint.h>

/* Of the only run in `from`. It replaces an earlier state of the same run, and yields to a later
 * one, so copying twice does no harm. Returns the id in `to`; 0 if `from` has no run that can be
 * read; or -1 if `to` cannot be written. */
int64_t transfer_run(struct db *to, struct db *from, struct error *error);
