/* Within db/: tells a search that is running from one that was killed. */
#pragma once

#include "db/record.h"

/* Whether the process that wrote the run has ended. On another host it is taken to be alive. */
bool db_owner_is_gone(const struct db_run *run);
