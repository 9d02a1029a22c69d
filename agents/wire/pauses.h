/* The parts of a process's life that the search leaves out. The program and the agent both begin
 * and end them. */
#pragma once

#include "agents/wire/shared.h"
#include "agents/wire/ticks.h"

#include <stdbool.h>

enum pause_reason { PAUSE_BY_PROGRAM = 1, PAUSE_BY_OPTION = 2 };

/* The ticks of the pause in progress, or 0. */
static inline uint64_t pause_so_far(const struct shared *shared, uint64_t now)
{
    uint64_t last = shared->switches[(shared->switch_count - 1) % SWITCHES];
    uint64_t since = last > shared->started ? last : shared->started;
    return last & 1 && now > since ? now - since : 0;
}

static inline void pause_set(struct shared *shared, enum pause_reason reason, bool on)
{
    uint32_t before = on ? atomic_fetch_or(&shared->paused, reason)
                         : atomic_fetch_and(&shared->paused, ~(uint32_t)reason);
    if (before != (on ? 0 : reason))
        return;
    uint64_t now = ticks_now() & ~(uint64_t)1, count = shared->switch_count;
    for (uint32_t i = 0; i < shared->entries.counter_count && i < ENTRY_COUNTERS; i++)
        shared->entries.left_out[i] +=
            on ? -entries_sum(&shared->entries, i) : entries_sum(&shared->entries, i);
    shared->counted_from = on ? UINT64_MAX : now;
    shared->paused_ticks += pause_so_far(shared, now);
    shared->switches[count % SWITCHES] = now | on;
    shared->switch_count = count + 1;
}

/* A moment before the switches that are still on record counts as paused. */
static inline bool pause_covers(const struct shared *shared, uint64_t ticks)
{
    uint64_t count = shared->switch_count;
    for (uint64_t back = 1; back <= count && back <= SWITCHES; back++) {
        uint64_t last = shared->switches[(count - back) % SWITCHES];
        if (last <= ticks)
            return last & 1;
    }
    return count > SWITCHES;
}
