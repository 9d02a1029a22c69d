/* Which part of the model each attribute of a program is. */
#pragma once

#include "engine/counts.h"

/* Works out an attribute of a place, a rank or a step, whichever its class is. */
typedef struct asl_value computation(struct model *model, const void *object);

enum field {
    FIELD_EVENT, /* the agents' */
    FIELD_COLUMN,
    FIELD_RANK_COLUMN,
    FIELD_STEP_COLUMN,
    FIELD_RUN_COLUMN,
    FIELD_CAUSE,
    FIELD_CALL,
    FIELD_LABEL,
    FIELD_COMPUTED,
    FIELD_COUNT,
    FIELD_RANKS,
    FIELD_RANK_PLACES,
    FIELD_STEP_PLACES,
    FIELD_PATTERN,
    FIELD_PATTERN_CAUSE,
#define FIELD(class, name, measurement) class##_##name,
#include "engine/attributes.def"
};

#define COMPUTED(class, name, measurement, function) computation function;
#include "engine/attributes.def"

/* The arrays are by attribute. */
struct binding {
    const struct asl_program *program;
    enum field *fields;
    size_t *columns;
    computation **computations;
    struct count_columns *counts;
    int run_class;
};

/* Fails for an attribute that nothing measures. */
struct binding *binding_create(const struct asl_program *program, struct evidence *evidence,
                               struct error *error);
void binding_destroy(struct binding *binding);

/* Whether a tool that an adapter describes yields the attribute. Its column is then "Class.name".
 */
bool binding_is_tool(const struct asl_attribute *attribute);

/* Whether the place is of that class of the program's, or of one that extends it. */
bool binding_is_a(const struct binding *binding, const struct place *place, int class);
