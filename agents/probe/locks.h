/* Times the waits for locks of any kind. */
#pragma once

#include "agents/probe/team.h"

/* An attempt to get a lock. `meter` is NULL if it is not counted. */
struct attempt {
    struct meter *meter;
    uint64_t enter;
};

/* `call` is a literal. */
struct attempt lock_wanted(const char *call, const void *address);
/* `lock` is anything that tells it from others. `holder` is the thread that had it, or 0 if that is
 * not known. */
void lock_taken(struct attempt attempt, const void *lock, int32_t holder);
