/* The statistics of a run as tables, for the formats that show them. */
#pragma once

#include "report/words.h"

enum { SHEETS = 3, SHEET_COLUMNS = 4 };

struct sheet {
    const char *title;
    const char *empty; /* what to say if it has no rows */
    const char *heads[SHEET_COLUMNS];
    VEC(struct sheet_row {
        const char *cells[SHEET_COLUMNS];
        double weight; /* as a share of the largest */
    })
    rows;
    size_t left_out; /* rows */
};

/* Unless `all` is set, the tables are cut to their largest rows. */
void sheets_fill(struct words *words, struct sheet sheets[SHEETS], bool all);
void sheets_free(struct sheet sheets[SHEETS]);
