/* The rankings of a centre. */
#pragma once

#include "report/ranking.h"
#include "report/words.h"

#define HOURS(seconds) ((seconds) / 3600)

void report_centre(FILE *out, const struct ranking *ranking, const struct report_options *options);

/* It lists only the first thousand jobs, unless all are wanted. */
void report_centre_json(FILE *out, const struct ranking *ranking,
                        const struct report_options *options);

/* One line for each job, user and program. */
void report_centre_csv(FILE *out, const struct ranking *ranking,
                       const struct report_options *options);

/* What the page says too: core-seconds as hours, and "job 4711". */
const char *centre_hours(struct words *words, double seconds);
const char *centre_job_title(struct words *words, const struct db_job *job);

/* What a job leaves unexplained, if that is much; else NULL. */
const char *centre_unexplained(struct words *words, const struct db_job *job);
