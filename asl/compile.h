/* From ASL text to the compiled form. */
#pragma once

#include "asl/program.h"

/* Fails with the reason if nothing can yield a declared attribute. The program has only its names.
 */
typedef int asl_vetting(const struct asl_program *program, int attribute, struct error *error);

/* What makes one program, in which the order of declarations is free. Of two OVERRIDEs the later
 * counts: the paths follow the sources. */
struct asl_request {
    bool bare;                        /* without the shipped library */
    const struct asl_source *sources; /* their IMPORTs are not followed */
    const char *const *paths;
    size_t source_count, path_count;
    struct asl_source query; /* `e`, or `Class x: e`; its text may be NULL */
    bool tests;       /* those of the sources and the paths are run, and a failure is an error */
    asl_vetting *vet; /* may be NULL */
};

/* On failure it returns NULL and sets *messages, which the caller frees, to every error: each a
 * line that starts with FILE:LINE:COLUMN:, then the source line and a caret. *unreadable, unless
 * NULL, tells a file that could not be read from one with errors. */
struct asl_program *asl_build(const struct asl_request *request, char **messages, bool *unreadable);
