/* Within agents/import/: replays events on a second thread, while the reader decodes the next. */
#pragma once

#include "agents/import/trace.h"

/* Until relay_end, the caller must leave the trace alone. */
struct relay *relay_begin(struct replay *trace);

/* Copies events of one location; `share` is how far they are through the trace. Returns false once
 * the trace wants no more. */
bool relay_pass(struct relay *relay, struct location *location, const struct event *events,
                size_t count, double share);

/* Returns when all have been replayed. */
void relay_end(struct relay *relay);
