/* Counts at sites that are not MPI's. Each thread has meters of its own, so counting needs no
 * atomic operation. Nothing here locks or allocates, and errno is kept: a signal handler may call
 * it. */
#pragma once

#include "agents/probe/probe.h"
#include "base/hash.h"

enum { METER_SLOTS = 2 * METERS, THREAD_NUMBERS = 1 << 12 };

struct meter_slot {
    _Atomic uint64_t key;
    struct meter *_Atomic meter;
};

extern PRIVATE struct meter_slot meter_slots[METER_SLOTS];
extern PRIVATE _Thread_local uint32_t probe_thread_number;

uint32_t probe_number_thread(void);
struct meter *meter_add(uint64_t key, const char *class, const char *call, uint32_t kind,
                        const void *address, uint32_t label);

/* The calling thread's number, from 1 to THREAD_NUMBERS - 1; 0 if more threads live than that. The
 * number of a thread that ends is used again. */
HOT uint32_t probe_thread(void)
{
    return RARELY(!probe_thread_number) ? probe_number_thread() : probe_thread_number;
}

/* This thread's meter for the calls that return to `address`. `class` and `call` are literals, and
 * `call` decides the class and the kind. `label` is from probe_text, or 0. Returns NULL if the call
 * is not to be counted: the process is not measured, the search is paused, or there is no room. */
HOT struct meter *meter_find(const char *class, const char *call, uint32_t kind,
                             const void *address, uint32_t label)
{
    const struct shared *shared = probe_memory;
    if (RARELY(!shared || atomic_load_explicit(&shared->paused, memory_order_relaxed)))
        return NULL;
    uint64_t unloads = atomic_load_explicit(&shared->unloads, memory_order_relaxed);
    uint64_t key = hash_add(hash_add((uint64_t)address, (uint64_t)call),
                            unloads << 44 | (uint64_t)probe_thread() << 32 | label) |
                   1;
    struct meter_slot *slot = &meter_slots[(key >> 1) % METER_SLOTS];
    return RARELY(atomic_load_explicit(&slot->key, memory_order_relaxed) != key)
               ? meter_add(key, class, call, kind, address, label)
               : atomic_load_explicit(&slot->meter, memory_order_relaxed);
}

/* Adds a call's time, and now and then hands its stack to the agent. The wrapper calls it, after it
 * has read the clock. */
HOT void meter_spend(struct meter *meter, uint64_t ticks)
{
    struct shared *shared = probe_memory;
    if (tracing_add(&meter->tracing, ticks) && shared)
        probe_trace(&meter->tracing, SITES + (uint32_t)(meter - shared->meters));
}
