/* With --in-place, brings a build back by copies of its products: the files below the current
 * folder that a build changed and that can be executed or that its first trial read. A file that
 * the user may have edited is never overwritten; the build is then made again. */
#pragma once

#include "strategies/tuning/workshop.h"

/* Of one build. */
struct product_copies {
    const char *folder; /* NULL if there are none */
    word_list paths;
    struct table others; /* the files that its trial read beside those */
};

struct products {
    struct workshop *workshop;
    struct table changes; /* by survey_key, how many builds have changed a file */
    struct table known;   /* the survey_key of each product */
    VEC(struct product_copies *) kept;
    struct survey first, before, built; /* around the first build and the latest */
    size_t builds;
    int64_t bytes;
    struct arena arena;
};

/* Around each run of the build script. The second returns whether it has changed a product. */
void products_before_build(struct products *products);
bool products_after_build(struct products *products);

/* Copies those of the build in place, if there is room. The watcher has seen its trial. */
void products_keep(struct products *products, struct product_copies *copies,
                   const struct watcher *watcher, int64_t room);

/* Returns false if the build must be made again. */
bool products_restore(struct products *products, const struct product_copies *copies);

void products_free(struct products *products);
