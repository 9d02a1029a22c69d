/* Puts the build of a setting in place, and makes each only once. A build's products are the files
 * below the current folder that a build changed and that can be executed or that its first trial
 * read; copies of them bring it back. */
#pragma once

#include "strategies/tuning/workshop.h"

struct builds {
    const struct space *space;
    struct workshop *workshop;
    struct table known;   /* by the key of the values that go into the build */
    struct table changed; /* the survey_key of each file that any build changed */
    struct table products;
    struct build *current; /* that is in place, or NULL */
    struct survey built;   /* the folder as the latest build left it */
    bool force_make;
    int64_t kept_bytes;
    struct arena arena;
};

/* Returns NULL, or why the setting cannot be built. */
const char *builds_provide(struct builds *builds, const struct setting *setting,
                           const char *const *variables, struct arena *arena);

/* Whether the build in place waits for builds_keep, which needs what its trial read. */
bool builds_wants_reads(const struct builds *builds);
void builds_keep(struct builds *builds, const struct watcher *watcher);

void builds_free(struct builds *builds);

/* Whether the build command may depend on the variable. */
bool builds_may_read(const char *build, const char *name);
