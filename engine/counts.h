/* The count of an event at a place, scaled from the turns in which it was counted. */
#pragma once

#include "engine/model.h"

struct count_columns {
    size_t count, seen, lacked, countable;
};

struct count_columns counts_columns(struct evidence *evidence, const char *event);

struct count {
    double value; /* NaN if it is not known */
    double share; /* of the time, in which it was counted */
};

/* `cells` are those of a place, a rank or a step, and `around` those of its rank or step. */
struct count counts_at(const cell_list *cells, const cell_list *around,
                       struct count_columns columns);
