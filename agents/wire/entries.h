/* The counters of the functions and loops whose entries are counted, and the changes to the program
 * that the agent asks of the probe for that. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
    ENTRY_COUNTERS = 256,
    ENTRY_STRIPES = 64,
    SHADOWS = 16,
    PATCHES = 1024,
    PATCH_BYTES = 1 << 18
};

/* Executable memory within a jump's reach of a binary's code. */
struct shadow {
    uint64_t start, size;
    uint32_t mapped; /* by the probe, which puts the address of `counts` at its end */
};

struct patch {
    uint64_t address;
    uint32_t from, size; /* in `bytes` */
    uint32_t shadow;
    uint32_t applied; /* by the probe, in order, and none of a shadow's after one has failed */
};

struct shared_entries {
    _Atomic uint32_t planning; /* the agent's answer to the greeting will take a while */
    uint32_t shadow_count, patch_count;
    _Atomic uint32_t counter_count;
    struct shadow shadows[SHADOWS];
    struct patch patches[PATCHES];
    uint8_t bytes[PATCH_BYTES];
    uint64_t left_out[ENTRY_COUNTERS]; /* in pauses; during one, less the count at its start */
    /* Threads count in different stripes. A forked child gets pages of its own here. */
    _Alignas(4096) uint64_t counts[ENTRY_STRIPES][ENTRY_COUNTERS];
};

static inline uint64_t entries_sum(const struct shared_entries *entries, uint32_t counter)
{
    uint64_t sum = 0;
    for (int stripe = 0; stripe < ENTRY_STRIPES; stripe++)
        sum += __atomic_load_n(&entries->counts[stripe][counter], __ATOMIC_RELAXED);
    return sum;
}

/* The instructions around a call that are taken to belong to it, in bytes on either side. */
enum { CALL_SURROUNDINGS = 96 };

/* A request to the instrument starts with one of these.
 *   ENTRIES_FOCUS   the experiment; texts, each a FUNCTION or a FILE:LINE
 *   ENTRIES_WINDOW  the experiment; then for each function its object, start and size, the number
 * of its calls, and the object and last byte of each */
enum entries_request { ENTRIES_FOCUS, ENTRIES_WINDOW };
