/* What `search` and `watch` share: running the command under the engine, and the report. */
#pragma once

#include "cli/options.h"
#include "engine/search.h"

/* It adds the command, the knowledge and the threshold to the request. Returns the exit status,
 * unless this process has become the command. */
int measuring_run(const struct options *options, struct search_options *request);
