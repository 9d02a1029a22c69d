/* Sorts a run's problems into what a reader would fix in one go. */
#pragma once

#include "db/read.h"

/* Findings of one property, which is the only case in which their seconds may be added. */
struct part {
    const char *property;
    VEC(const struct db_finding *) findings; /* the most severe first */
    /* The first finding with the sums of them all, the ranks of all and the lowest confidence. */
    struct db_finding sum;
    VEC(struct part) refinements; /* the most severe first; they have none of their own */
};

/* Places in one step that share a cause or, where they have none, a property and its advice. */
struct problem {
    VEC(struct part) parts;        /* the most severe first */
    struct db_numbers experiments; /* of all its findings, with repeats */
};

struct problems {
    VEC(struct problem) list; /* by the severity of their first part */
    struct arena arena;
};

struct problems problems_collect(struct db_snapshot *snapshot);
void problems_free(struct problems *problems);
