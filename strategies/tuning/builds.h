/* Puts the build of a setting in place, and makes each only once. In a view, a build is a saved
 * layer with all that it has changed; in place, copies of its products bring it back. */
#pragma once

#include "strategies/tuning/products.h"

struct builds {
    const struct space *space;
    struct workshop *workshop;
    struct table known; /* by the key of the values that go into the build */
    struct products products;
    struct build *current; /* with --in-place: that is in the folder, or NULL */
    struct build *latest;  /* in a view: that was last provided, from which the next one starts */
    bool force_make;
    int64_t kept_bytes;
    struct arena arena;
};

/* Also discards all else that was changed in the view. Returns NULL, or why the setting cannot be
 * built. */
const char *builds_provide(struct builds *builds, const struct setting *setting,
                           const char *const *variables, struct arena *arena);

/* The saved layer from which the trial has started, in a view. */
const char *builds_layer(const struct builds *builds);

/* Whether the build in place waits for builds_keep, which needs what its trial read. */
bool builds_wants_reads(const struct builds *builds);
void builds_keep(struct builds *builds, const struct watcher *watcher);

void builds_free(struct builds *builds);

/* The script that builds a setting. With `forced`, a make in it builds everything. */
const char *builds_script(const struct space *space, const struct setting *setting, bool forced,
                          struct arena *arena);

/* Whether the build command may depend on the variable. */
bool builds_may_read(const char *build, const char *name);
