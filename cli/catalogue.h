/* The catalogue of a program's properties, attributes and constants, as the manual has it. */
#pragma once

#include "asl/program.h"
#include "base/arena.h"

#include <stdio.h>

void catalogue_write(FILE *out, const struct asl_program *program, struct arena *arena);

/* In words, such as "seconds"; of a set, those of its elements. */
const char *catalogue_type(struct arena *arena, const struct asl_program *program,
                           struct asl_type type);
const char *catalogue_family(const struct asl_property *property);
