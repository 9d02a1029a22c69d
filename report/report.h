/* The reports. Each renders what was read from the database; the caller checks `out` for errors. */
#pragma once

#include "db/read.h"

#include <stdio.h>

struct report_options {
    bool all;       /* leave nothing out, and shorten no name */
    const char *db; /* what the commands that a report suggests need as --db; NULL if nothing */
    bool unstored;  /* the findings are in no database, so no command can show more of them */
    bool no_source; /* a page has no source text and no assembly */
};

/* What to fix and where the time goes, cut to fit a screen. */
void report_text(FILE *out, struct db_snapshot *snapshot, const struct report_options *options);

/* Of that, only the heading, the findings and the figures after them. */
void report_findings(FILE *out, struct db_snapshot *snapshot, const struct report_options *options);

/* The whole run, with the fields of docs/database.md. */
void report_json(FILE *out, struct db_snapshot *snapshot);

/* How the search came to a finding. The snapshot must be one of db_read_finding. */
void report_explain(FILE *out, struct db_snapshot *snapshot, const struct report_options *options);

/* A PNG of the accesses of the first study that has any. */
bool report_can_draw(void);
void report_pattern(FILE *out, struct db_snapshot *snapshot, const struct report_options *options);

/* One line for each run; as JSON, the "run" object of each. */
void report_runs(FILE *out, struct db_listing *listing, const struct report_options *options);
void report_runs_json(FILE *out, struct db_listing *listing);

/* One line for each finding. */
void report_csv(FILE *out, struct db_snapshot *snapshot, const struct report_options *options);

/* For editors. */
void report_gcc(FILE *out, struct db_snapshot *snapshot, const struct report_options *options);
void report_sarif(FILE *out, struct db_snapshot *snapshot, const struct report_options *options);

/* The statistics of a snapshot that db_read_statistics has completed. The first three have all
 * tables; the graphs have the volumes between the ranks, and METIS needs two ranks that exchange
 * some. */
void statistics_text(FILE *out, struct db_snapshot *snapshot, const struct report_options *options);
void statistics_xhtml(FILE *out, struct db_snapshot *snapshot,
                      const struct report_options *options);
void statistics_csv(FILE *out, struct db_snapshot *snapshot, const struct report_options *options);
void statistics_dot(FILE *out, struct db_snapshot *snapshot, const struct report_options *options);
void statistics_metis(FILE *out, struct db_snapshot *snapshot,
                      const struct report_options *options);
