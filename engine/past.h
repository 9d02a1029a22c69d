/* The run before: the last complete one of the same command in the database. It is read when an
 * EARLIER first asks for it. */
#pragma once

#include "asl/eval.h"
#include "db/db.h"

#include <stdint.h>

/* `run` is read only then. */
struct past *past_create(struct db *db, const struct asl_program *program, const int64_t *run);
void past_destroy(struct past *past);

/* NULL if there is no such run, or no past. */
const struct asl_host *past_host(struct past *past);

/* What an object of that class of the later run is in this one, or NULL. */
const void *past_counterpart(struct past *past, const void *object, int class);

/* Takes that run for the one before, whatever its command. Call it first, if at all. Returns NULL
 * if the run has no evidence. */
const struct model *past_choose(struct past *past, int64_t run);
