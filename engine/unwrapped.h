/* The time that samples found in MPI routines outside any wrapped call. It counts as time in MPI,
 * but nothing is known of those calls' number, messages or waits. */
#pragma once

#include "engine/model.h"

/* The routine in which the value's time was spent; NULL if it is no such time. */
const char *unwrapped_routine(const struct model *model, const struct value *value);

struct unwrapped {
    const char *note; /* in the model's arena; NULL if the time is too little to speak of */
    double share;     /* of core time */
};

struct unwrapped unwrapped_find(struct model *model);
