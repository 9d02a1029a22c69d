/* What the probe tells of a process's threads, and what the meters of the class ThreadSite mean. */
#pragma once

#include <stdint.h>

/* A meter's kind; the data model's Construct. */
enum construct {
    CONSTRUCT_REGION,
    CONSTRUCT_BARRIER,
    CONSTRUCT_LOCK,
    CONSTRUCT_LOOP,
    CONSTRUCT_TASK
};

/* All but the calls are ticks, summed over threads. */
enum thread_count {
    THREAD_CALLS,
    THREAD_WAIT,
    THREAD_IMBALANCE, /* the part of the wait that uneven work explains */
    THREAD_OVERHEAD,
    THREAD_WORK,
    THREAD_READINGS, /* of the clock, whose cost is in the overhead */
    REGION_TEAM,     /* its length times its threads */
    REGION_UNSEEN,   /* the part of that in long regions that were not timed inside */
    /* These are no sums, but decide which regions are timed inside. */
    REGION_SIZE,
    REGION_CALM,
    REGION_TO_SKIP,
    REGION_SKIPPED
};

enum { SERIAL_GAPS = 1 << 14, THREAD_WAITS = 1 << 12, THREAD_SPELLS = 1 << 16 };

/* What one thread did between two moments. */
struct stint {
    uint64_t from, to;
    int32_t tid; /* 0 for none */
};

/* The late thread's stint less the waiting one's is what the wait was for. */
struct thread_wait {
    _Atomic uint64_t number; /* its position plus one, once it is whole */
    uint32_t meter;
    struct stint late, waiting;
};

/* A thread's stay in a region, or its wait at a barrier or a lock. Long waits for locks are always
 * logged, the others for a timeline. */
struct thread_spell {
    _Atomic uint64_t number; /* its position plus one, once it is whole */
    uint32_t meter;
    uint32_t construct; /* the wait at a region's end is a barrier with the region's meter */
    struct stint stint;
};

struct shared_threads {
    /* Outside outermost parallel regions: */
    _Alignas(64) _Atomic uint64_t serial_since; /* 0 before the first, UINT64_MAX in one */
    _Atomic uint64_t serial_ticks;              /* of the gaps that have ended */
    _Atomic uint64_t gap_head;
    _Atomic int32_t master;     /* the thread that started the last one */
    _Atomic uint32_t irregular; /* a further team ran beside that thread's, or within it */
    /* Spells that end from these ticks on are logged, while the head is below the limit. */
    _Alignas(64) _Atomic uint64_t spells_from, spell_limit;
    _Alignas(64) _Atomic uint64_t wait_head, spell_head;
    /* Those that are long, or that another region follows than the one before. */
    struct gap {
        uint64_t from, to;
        uint32_t meter; /* of the region that follows; METERS for none */
    } gaps[SERIAL_GAPS];
    struct thread_wait waits[THREAD_WAITS];
    struct thread_spell spells[THREAD_SPELLS];
};
