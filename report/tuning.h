/* The reports of a tuning. */
#pragma once

#include "db/tunings.h"
#include "report/page.h"

#include <stdio.h>

/* The verdict, the parameters that mattered, the trials that failed, and the lines to use. */
void report_tuning(FILE *out, const struct db_tuning *tuning);

/* With the fields of docs/tuning.md. */
void report_tuning_json(FILE *out, const struct db_tuning *tuning);

/* What will be tried. */
void report_tuning_space(FILE *out, const struct db_tuning *tuning);

/* A line on the latest trial, with the best so far. */
void report_tuning_progress(FILE *out, const struct db_tuning *tuning, size_t runs_left,
                            double seconds_left);

/* What the page says too. */

/* "block=32 OMP_SCHEDULE=guided", or "the baseline". */
const char *tuning_setting_words(const struct db_tuning *tuning, const struct setting *setting,
                                 struct arena *arena);
/* Its figure, or why it has none. */
const char *tuning_outcome(const struct db_tuning *tuning, const struct db_trial *trial,
                           struct arena *arena);
/* The first sentence has the gain. */
void tuning_write_verdict(struct page *page, const struct db_tuning *tuning, struct arena *arena);

/* Whether it has a recipe, and the runs bear that out. */
bool tuning_recommends(const struct db_tuning *tuning);
