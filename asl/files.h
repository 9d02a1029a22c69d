/* Within asl/: gathers and parses the files of a program. */
#pragma once

#include "asl/syntax.h"

/* A zeroed one is empty. */
struct files {
    struct syntax syntax;
    struct messages messages;
    VEC(struct file *) opened, ordered; /* as they were met; by precedence */
    struct table followed;              /* whose imports were read: by file and folder */
    bool unreadable;
};

/* Adds the library, if the request has it, and all else that it names or that those import. */
void asl_gather(struct files *files, const struct asl_request *request);
void asl_free_files(struct files *files);
