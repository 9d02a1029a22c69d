/* One night of a campaign. */
#pragma once

#include "db/nights.h"
#include "report/report.h"

struct nightly_report {
    const char *campaign; /* its file, as it was named */
    night_list nights;
    struct report_options options;
};

void report_nightly(FILE *out, const struct nightly_report *report);
void report_nightly_json(FILE *out, const struct nightly_report *report);
void report_nightly_junit(FILE *out, const struct nightly_report *report);

/* What the page says too. */

/* The application, and its partition. */
const char *night_title(struct arena *arena, const struct db_night *night);
/* Its value against the baseline, or why there is none; may be NULL. */
const char *night_summary(struct arena *arena, const struct db_night *night);
