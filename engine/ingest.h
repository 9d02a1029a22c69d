/* Takes the jobs of a spool folder into the database. */
#pragma once

#include "db/jobs.h"
#include "engine/search.h"

struct ingest {
    const char *folder;
    double prune_before; /* files of jobs that ended before this moment are removed; may be NaN */
    void (*warn)(const char *text);
    struct db_job_filter filter; /* of the jobs whose files may be removed */
    size_t removed;              /* how many jobs that were */
};

/* Of the options it reads the program, the strategy and the threshold. A job is read again while
 * its files may grow, and replaces what was known of it. */
int ingest_run(struct ingest *ingest, const struct search_options *options, struct db *db,
               struct error *error);
