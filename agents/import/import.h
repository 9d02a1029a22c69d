/* Reads what other tools have recorded, and gives the records that a search's agents would. */
#pragma once

#include "agents/wire/wire.h"
#include "asl/program.h"

struct import {
    const struct asl_program *program;
    void (*progress)(double share); /* may be NULL */

    /* Results */
    struct link records; /* a stream for evidence_read */
    const char *format;  /* "otf2", "otf" or "perf" */
    int64_t events;
    double wall_seconds;
};

/* `path` is an archive's anchor or folder, or a perf.data. A message names the file at fault. The
 * caller closes `records` either way. */
int import_file(struct import *import, const char *path, struct error *error);

/* The formats that this build cannot read, as a phrase; NULL if there are none. */
const char *import_missing(void);

/* Within agents/import/: the readers. */
int import_otf2(struct import *import, const char *anchor, struct error *error);
int import_otf(struct import *import, const char *anchor, struct error *error);
int import_perf(struct import *import, const char *path, struct error *error);

/* Says of each of the names, which end with NULL, that the source lacks it. */
void import_lacks(struct import *import, const char *const *names, const char *reason);
