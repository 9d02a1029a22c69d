/* Stands in for the engine where there is none: a thread that appends the agent's records to a
 * spool file. A file system that hangs therefore holds up neither the agent nor its probes. */
#pragma once

#include "agents/wire/spool.h"
#include "agents/wire/wire.h"

/* Makes `link` lead to it. It writes what has come whenever it gets a ping, and then answers that.
 * What cannot be written is dropped. */
void scribe_start(struct link *link, const char *folder, struct spool_name name);

/* Closes the file, and waits a while for that. */
void scribe_finish(struct link *link);
