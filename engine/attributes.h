/* Lets ASL read the model's objects, and notes what it has read. */
#pragma once

#include "engine/binding.h"
#include "engine/causes.h"

/* One reading of an attribute. */
struct reading {
    int attribute;
    const void *object;
    struct asl_value value;
    const struct rank *rank;       /* if it is a value of one that is not the subject */
    const struct place *place;     /* if the value is a pattern's, or its cause's */
    const struct cell *cell;       /* of a pattern's value; NULL for others */
    const struct verdict *verdict; /* of a cause */
    int first, last;               /* experiments that gave a column; 0 for others */
};

struct reader_state {
    const struct binding *binding;
    struct causes *causes;
    struct past *past;            /* may be NULL */
    bool missed_past;             /* EARLIER found no run */
    VEC(struct reading) readings; /* of the subject and of the run, and of scaled values anywhere */
    const void *subject;
    bool of_step; /* the subject is one; then the last reading of each value of a rank is noted too
                   */
    struct table sets; /* that have been made, by object and attribute */
};

/* The evaluator's host; its scratch is the model's arena. */
struct asl_host attributes_host(struct reader_state *state);

/* The share of a place's time that a scaled value was seen in; 1 for a value of the census. */
double cell_coverage(const struct model *model, const struct place *place, const struct cell *cell);

/* The seconds at a site that no examined call speaks for. */
double cell_blind(const struct model *model, const struct place *place, const struct cell *cell);
