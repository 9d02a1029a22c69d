/* The few lines that show a search while it runs. */
#pragma once

#include "db/pictures.h"

enum { LIVE_FINDINGS = 3, LIVE_PLACES = 4, LIVE_LINES = 2 + LIVE_FINDINGS + LIVE_PLACES };

struct live_line {
    const char *text; /* printable, and the snapshot's; NULL for an empty line */
    enum { LIVE_PLAIN, LIVE_HEADING, LIVE_PROBLEM, LIVE_LABELS } style;
};

/* `latest` is from db_read_latest. Without a purpose, only the census is running. */
void report_live(struct live_line lines[LIVE_LINES], struct db_snapshot *snapshot,
                 const struct db_pictures *latest, const char *purpose, const char *reason);
