/* Has the kernel send the probe's signal to the program's threads, and only while they run its
 * code, so that no system call is interrupted. The code is not changed. */
#pragma once

#include "agents/lab/body.h"
#include "agents/wire/capture.h"
#include "base/vec.h"

struct traps {
    int pid;
    struct shared_lab *lab;
    VEC(int) descriptors;
    int threads;
};

/* At the nest's entries, by the processor's breakpoints, of which there may be none; or else after
 * a moment of CPU time. Each call allows one more signal of the second kind. */
int traps_set(struct traps *traps, const struct body *body, bool at_entries, struct error *error);
void traps_clear(struct traps *traps);
