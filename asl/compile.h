/* From ASL text to the compiled form. */
#pragma once

#include "asl/program.h"

struct asl_source {
    const char *name, *text;
    size_t size;
};

/* Compiles the sources as one program, in which the order of declarations is free. On failure it
 * returns NULL and sets *messages, which the caller frees, to every error: each a line that starts
 * with FILE:LINE:COLUMN:, then the source line and a caret. */
struct asl_program *asl_compile(const struct asl_source *sources, size_t count, char **messages);

/* Compiles the shipped library together with the named files. Fails like asl_compile; *unreadable,
 * unless NULL, tells a file that could not be read from one with errors. */
struct asl_program *asl_load(const char *const *paths, size_t count, char **messages,
                             bool *unreadable);
