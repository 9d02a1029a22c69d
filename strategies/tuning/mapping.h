/* Places ranks on nodes so that few bytes travel between the nodes. */
#pragma once

#include "base/hostlist.h"
#include "db/read.h"

struct mapping {
    int ranks;
    int *nodes;                   /* each rank's, as an index of the hosts; the caller frees it */
    int64_t bytes, before, after; /* all, and those between nodes */
};

/* Whether Sounder was built with METIS. */
bool mapping_is_available(void);

/* `before` is for ranks that fill the nodes in their order; each node keeps that number of them.
 * Nodes without a count share the remaining ranks evenly. */
int mapping_find(const struct db_snapshot *snapshot, const host_list *hosts,
                 struct mapping *mapping, struct error *error);
