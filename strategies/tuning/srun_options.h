/* Finds where the command starts among the words of srun. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

struct srun_options {
    size_t count; /* of the words that are options or their values */
    bool changes_folder;
};

/* The words follow `srun`, and end with NULL. Fails for an option that is unknown, so that the
 * command cannot be told, and for one by which Slurm's daemon would write or run something. */
int srun_read_options(const char *const *words, struct srun_options *options, struct error *error);
