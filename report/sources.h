/* The user's source files, as they are when a report is made. */
#pragma once

#include "base/table.h"
#include "db/read.h"

/* Each map is OLD=NEW. The first whose OLD is a folder above a path, or that path, replaces it.
 * The source lines of studies are read anew where that changes their path. */
void sources_map(struct db_snapshot *snapshot, const char *const *maps, size_t count);

/* The files that have been read. A zeroed one is empty. */
struct sources {
    struct table files;
    struct arena arena;
};

struct source {
    VEC(const char *) lines; /* none if it cannot be read */
    double changed;          /* since the epoch */
};

const struct source *sources_read(struct sources *sources, const char *path);
void sources_free(struct sources *sources);
