/* Output files, and their names. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdbool.h>
#include <stdio.h>

/* The id of the batch job that this process is in, or else its pid. */
const char *output_job(struct arena *arena);

/* The name with the job for each %j, and % for each %%. */
const char *output_name(struct arena *arena, const char *pattern, const char *job);

/* Whether the name is "-". */
bool output_is_standard(const char *name);

/* Whether the file can be written and is not the database. It is left as it was. */
int output_check(const char *name, const char *db, struct error *error);

/* Checks the name like output_check, and opens it. */
FILE *output_open(const char *name, const char *db, struct error *error);

/* Fails if any write did. Standard output is only flushed. */
int output_close(FILE *out, const char *name, struct error *error);
