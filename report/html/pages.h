/* The reports as pages: each is one file that needs no server and no network. */
#pragma once

#include "db/comparison.h"
#include "db/nights.h"
#include "db/pictures.h"
#include "db/tunings.h"
#include "report/ranking.h"
#include "report/report.h"

/* Whether d3 was there when Sounder was built. */
bool html_has_charts(void);

void html_run(FILE *out, struct db_snapshot *snapshot, const struct db_pictures *pictures,
              const struct report_options *options);
void html_tuning(FILE *out, const struct db_tuning *tuning);
void html_comparison(FILE *out, const struct db_comparison *comparison);
/* The nights are those of db_read_nights, and there is at least one. */
void html_nights(FILE *out, const night_list *nights);
void html_centre(FILE *out, const struct ranking *ranking, const struct report_options *options);
