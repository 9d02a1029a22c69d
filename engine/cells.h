/* The values of one place, rank or step. */
#pragma once

#include "engine/evidence.h"

struct cell {
    bool present;
    size_t column;
    double value;
    enum fold fold;
    const char *text;
    double examined, calls; /* the seconds and calls that it was scaled from */
    double judged;          /* the place's seconds that those speak for */
    int first, last;        /* experiments that gave it */
};

typedef VEC(struct cell) cell_list;

/* Never NULL: one that is missing is 0 and not present. */
const struct cell *cell_of(const cell_list *cells, size_t column);

/* Adds an absent one if need be. The others may move. */
struct cell *cell_for(cell_list *cells, size_t column);

/* Takes in the value of an address at which the process spent so many seconds. */
void cells_add(cell_list *cells, const struct value *value, double seconds);
