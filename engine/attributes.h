/* Lets ASL read the model's objects, and notes what it has read. */
#pragma once

#include "engine/causes.h"

/* Which of the model's fields each attribute of a program is. */
struct binding;

/* Fails for an attribute that nothing measures. */
struct binding *binding_create(const struct asl_program *program, struct evidence *evidence,
                               struct error *error);
void binding_destroy(struct binding *binding);

/* The evidence's column of each attribute that has one, by attribute. */
const size_t *binding_columns(const struct binding *binding);

/* One reading of an attribute. */
struct reading {
    int attribute;
    const void *object;
    struct asl_value value;
    const struct place *place;     /* if the value is a cell's or a cause's */
    const struct cell *cell;       /* NULL for others */
    const struct verdict *verdict; /* likewise */
};

struct reader_state {
    const struct binding *binding;
    struct causes *causes;
    VEC(struct reading) readings; /* of the subject and of the run, and of scaled values anywhere */
    const void *subject;
    struct table sets; /* that have been made, by object and attribute */
};

/* The evaluator's host; its scratch is the model's arena. */
struct asl_host attributes_host(struct reader_state *state);

/* The share of a place's time that a scaled value was seen in; 1 for a value of the census. */
double cell_coverage(const struct model *model, const struct place *place, const struct cell *cell);

/* The seconds at a site that no examined call speaks for. */
double cell_blind(const struct model *model, const struct place *place, const struct cell *cell);
