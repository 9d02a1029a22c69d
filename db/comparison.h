/* Two runs side by side. It is worked out from the database, and not stored. */
#pragma once

#include "db/read.h"

/* The core-seconds of a function, or of an MPI call in one. */
struct db_growth {
    const char *call, *function;
    double before, after;
};

/* Something around the program that differs. */
struct db_change {
    const char *what, *before, *after;
};

struct db_comparison {
    struct db_snapshot *before, *after;
    /* The later run, or of different sizes the larger, as it looks beside the other. */
    struct db_snapshot *verdict;
    bool resized;
    VEC(struct db_growth) growths; /* the largest difference first */
    VEC(struct db_change) changes;
    struct arena arena;
};
