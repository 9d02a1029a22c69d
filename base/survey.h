/* The files below a folder at one moment. */
#pragma once

#include "base/arena.h"
#include "base/table.h"

#include <stdbool.h>

/* Folders nearer the top come first, and what lies beyond this many entries is left out. */
enum { SURVEY_MOST_ENTRIES = 50000 };

/* Two changes of a file that are closer than this may leave it with the same stamp. */
enum { SURVEY_TICK_US = 10000 };

struct survey_file {
    const char *path; /* below the top */
    uint64_t key;     /* survey_key of that */
    uint64_t stamp;   /* changes when the file does */
    int64_t size;
    bool executable;
};

struct survey {
    struct table files;
    VEC(const char *) folders; /* "" for the top; the others end with a slash */
    bool partial;
    struct arena arena;
};

/* Leaves out the files and folders whose name or path matches one of the shell patterns, which end
 * with NULL. Links to files count as files; links to folders are not followed. */
struct survey survey_take(const char *top, const char *const *ignored);
void survey_free(struct survey *survey);

bool survey_ignores(const char *path, const char *const *ignored);

uint64_t survey_key(const char *path);

/* 0 for a file that it lacks. */
uint64_t survey_stamp(const struct survey *survey, uint64_t key);
