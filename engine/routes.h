/* Sums up the call paths that lead to a place, and the libraries in which they end. */
#pragma once

#include "engine/model.h"

enum { MOST_WAYS = 3 };

struct ways {
    struct way {
        struct frame_list callers; /* the direct one first */
        double share;              /* of the place's time */
    } items[MOST_WAYS];            /* the heaviest first */
    size_t count;
    const char *library; /* the system library with a good part of that time, or NULL */
    double library_share;
};

struct ways routes_to(const struct place *place);
