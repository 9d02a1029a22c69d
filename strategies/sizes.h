/* The launches of the strategy `scaling`: the command at smaller sizes, before the search itself.
 */
#pragma once

#include "base/arena.h"
#include "engine/search.h"

#define SIZE_PLACEHOLDER "{size}"

enum { SIZES_GO_ON = -1 };

struct sizes_request {
    const char *const *searcher; /* the words that start a search, up to its further options */
    const char *list;            /* the sizes with commas; NULL to halve the command's own */
    void (*say)(const char *text);
};

/* Fails if the sizes cannot be given to that command. */
int sizes_check(const struct sizes_request *request, const char *const *command,
                struct error *error);

/* Makes all launches but the last, which are runs of their own. It then sets the command, the
 * series and the count of launches in the options, with memory of the arena's. Returns
 * SIZES_GO_ON, or the exit status of a launch that a signal to us has ended. */
int sizes_launch(const struct sizes_request *request, struct search_options *options, struct db *db,
                 struct arena *arena);
