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
