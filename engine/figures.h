/* What a report shows beside its findings. */
#pragma once

#include "engine/model.h"

/* Its texts must live as long as the model. */
struct figure {
    const char *section, *name;
    const struct place *place; /* NULL for the whole run */
    double value;              /* NaN if it is not known */
    const char *unit;          /* "s", "B", "%" for a share of one, or "" */
    const char *note;          /* how it was scaled, or why it is not known; or NULL */
};

typedef VEC(struct figure) figure_list;
