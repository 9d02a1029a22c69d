/* A compiler's own reasons for not vectorising loops, from its report as text. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

struct excuses {
    VEC(struct excuse {
        const char *file;
        int line;
        const char *text;
    })
    all;
    struct arena arena;
};

/* Adds those of one report. It is an error if that has no line of a compiler's. */
int excuses_read(struct excuses *excuses, const char *path, struct error *error);
void excuses_free(struct excuses *excuses);

/* The most telling ones for those lines, which the caller frees; or NULL. Either pointer may be. */
char *excuses_at(const struct excuses *excuses, const char *path, int first_line, int last_line);
