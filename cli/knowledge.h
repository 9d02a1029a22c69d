/* The library with the user's properties and adapters, as the commands load it. */
#pragma once

#include "agents/import/adapter.h"
#include "asl/compile.h"
#include "cli/options.h"
#include "engine/search.h"

struct knowledge {
    struct asl_program *program;
    struct adapters adapters;
    VEC(struct tool) tools; /* one for each adapter */
};

/* Loads --properties and --adapter, and what `more`, which may be NULL, names. On failure it prints
 * why, and returns EXIT_NEGATIVE, or EXIT_UNUSABLE for an adapter or a file that cannot be read;
 * else 0. It must be freed either way. */
int knowledge_load(struct knowledge *knowledge, const struct options *options,
                   const struct asl_request *more);
void knowledge_free(struct knowledge *knowledge);
