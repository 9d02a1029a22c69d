/* Two runs side by side. */
#pragma once

#include "db/comparison.h"
#include "db/nights.h"
#include "report/report.h"

void report_comparison(FILE *out, const struct db_comparison *comparison,
                       const struct report_options *options);
void report_comparison_json(FILE *out, const struct db_comparison *comparison);

/* Its one sentence. */
const char *comparison_verdict(const struct db_comparison *comparison, struct arena *arena);

/* Gives a night that is a regression its function, its cause and the changes around it. */
void report_explain_night(struct db_night *night, struct db_comparison *comparison,
                          struct arena *arena);
