/* How the lab gets the registers of a thread that is in a loop, and learns of the heap's blocks.
 * This is a part of a process's shared memory. */
#pragma once

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    CAPTURES = 2,      /* threads at a time */
    XSAVE_SIZE = 2688, /* up to the end of AVX-512's state, in the standard format */
    HEAP_BLOCKS = 4096,
    SIGNALLED_THREADS = 1024,
    BLOCK_CALLERS = 4,
    LEAST_BLOCK = 2048, /* bytes; smaller ones are not recorded */
};

struct capture {
    _Alignas(64) uint8_t vectors[XSAVE_SIZE];
    uint64_t registers[16]; /* in the order of their numbers in instructions */
    uint64_t pc, flags, thread_pointer;
};

struct heap_block {
    uint64_t address, size;
    uint64_t callers[BLOCK_CALLERS]; /* return addresses, the innermost first; 0 if not known */
};

struct shared_lab {
    struct capture captures[CAPTURES];
    uint32_t wanted;            /* the agent sets it before it answers the greeting */
    _Atomic uint32_t listening; /* the signal's handler is the probe's */
    _Atomic int32_t owner;      /* the lab that is at work here, or 0 */

    /* Only these threads have a stack for the signal; 0 is none. One that leaves the list while
     * `trapping` is set may still get it. */
    _Atomic int32_t threads[SIGNALLED_THREADS];
    _Atomic uint32_t trapping;

    /* While `holding` is set, a thread that gets the signal between `low` and `high` leaves its
     * registers and waits, for `patience` nanoseconds at most. */
    _Atomic uint32_t holding, arrived, captured;
    uint32_t patience;
    uint64_t low, high;
    _Atomic uint64_t held_from, held_until; /* the latest hold, in ticks */
    uint64_t held_at;                       /* the position in the ring of calls then */

    _Atomic uint32_t block_count; /* the latest are kept */
    struct heap_block blocks[HEAP_BLOCKS];
};

/* Sleeps while the word has that value, for less than a second. */
static inline void capture_await(_Atomic uint32_t *word, uint32_t value, long nanoseconds)
{
    syscall(SYS_futex, word, FUTEX_WAIT, value, &(struct timespec){0, nanoseconds}, NULL, 0);
}

static inline void capture_wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}
