/* Finds room beside a process's binaries for code that counts. A shadow is as large as its binary's
 * code, and a multiple of 16 MiB away, so changing one byte of a call leads it there. That is safe
 * while other threads run it. */
#pragma once

#include "agents/node/agent.h"
#include "agents/node/detour.h"
#include "agents/node/unwind_objects.h"

enum { SHADOW_STEP = 1 << 24, DETOUR_BYTES = 1 << 16 };

struct shaded {
    struct image *image;
    uint64_t bias;       /* from the binary's addresses to the process's */
    uint64_t start, end; /* of its code in the process */
    int steps;           /* from there to the shadow */
    struct detours detours;
};

/* In the order of the shared memory's shadows. */
typedef VEC(struct shaded) shaded_list;

/* Asks the probe for a shadow of each of the user's binaries that there is room for. */
void shadows_plan(struct process *process, shaded_list *binaries);

/* Asks it to write the detours that a binary has by now. Returns false if they are too many. */
bool shadows_request_patches(struct process *process, const shaded_list *binaries, size_t index);

/* The process's memory as a file, or -1 if it is closed to us or the shadow is not in it. */
int shadows_open_memory(const struct process *process, const shaded_list *binaries, size_t index);
