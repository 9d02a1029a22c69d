/* The memory that a probe writes and its agent reads. Pages that are never touched cost nothing.
 * Counters only grow, and a count is published after the items that it covers. */
#pragma once

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

enum {
    SHARED_VERSION = 1,
    RING_RECORDS = 1 << 17,
    CALL_RECORDS = 1 << 12, /* a call with more messages is counted, but cannot be examined */
    SITES = 1 << 14,        /* further sites are counted by MPI function, without an address */
    DESTINATIONS = 1 << 18,
    ACTIVITIES = 64,
    LONG_CALLS = 1024,
    GROUP_KEYS = 1 << 14,
    TIMER_SAMPLES = 64,
    TIMER_STACK = 4096,
    /* The default action of this signal is none, so a stray one harms nobody. */
    QUIET_SIGNAL = SIGURG,
};

/* The census sorts a site's calls by duration, each stratum four times as long as the one before.
 * What examined calls show is scaled within their stratum, so quick calls never speak for slow. */
enum { STRATA = 16, LONG_TICKS = 1 << 20 }; /* a stratum starts there, at about 0.4 ms */

static inline unsigned stratum_of(uint64_t ticks)
{
    if (ticks < 4096)
        return 0;
    unsigned stratum = (unsigned)(53 - __builtin_clzll(ticks)) / 2;
    return stratum < STRATA ? stratum : STRATA - 1;
}

/* These two are the data model's CallKind and Shape. */
enum call_kind {
    KIND_Setup,
    KIND_Teardown,
    KIND_PointToPoint,
    KIND_Completion,
    KIND_Poll,
    KIND_Group
};
enum shape {
    SHAPE_Barrier,
    SHAPE_AllToAll,
    SHAPE_FromRoot,
    SHAPE_ToRoot,
    SHAPE_Scan,
    SHAPE_Neighbours
};

enum call_id {
#define CALL(Name, ...) CALL_##Name,
#include "agents/wire/mpi_calls.def"
    CALL_COUNT
};

struct shared_site {
    uint64_t address; /* of the call's last byte, as the object's ELF file has it */
    uint32_t object;  /* where the object's path starts in `texts`; 0 if it is not known */
    uint32_t call;
    uint64_t transfers, bytes, bytes_sent, bytes_delivered;
    uint64_t failed_polls;
    uint64_t polling, succeeding; /* a poll's ticks; its strata hold whole loops instead */
    int32_t source;               /* of all messages received here, or one of the two below */
    uint32_t index;
    struct stratum {
        uint64_t calls, ticks;
        uint64_t latest; /* the position of that call in the ring */
    } strata[STRATA];
};

enum { NO_RANK = -1, MANY_RANKS = -2 };

enum record_kind { RECORD_PLAIN, RECORD_SEND, RECORD_RECEIVE, RECORD_COLLECTIVE };

enum {
    RECORD_STARTS = 1,   /* the call starts this transfer */
    RECORD_ENDS = 2,     /* it completes it */
    RECORD_PEEKS = 4,    /* it finds the message and leaves it */
    RECORD_NUMBERED = 8, /* so its partner can be looked for */
    RECORD_FIRST = 16,   /* of its call */
    RECORD_LAST = 32,
    RECORD_CUT = 64, /* the call's further records are missing */
};

enum { NEIGHBOUR_BITS = 32 }; /* in a larger communicator, such a collective is not matched */

/* A call has one record for each transfer that it takes part in, or one plain record. */
struct record {
    uint64_t enter, leave;
    uint64_t posted; /* when the transfer's starting call was entered */
    uint64_t bytes;
    uint32_t comm;   /* alike on all members; modulo GROUP_KEYS it depends on the members alone */
    uint32_t number; /* in the order of its communicator, peer and tag */
    int32_t peer;    /* a world rank: the other end, or the root */
    union {
        int32_t tag;
        int32_t size; /* of a collective's communicator */
    };
    int32_t member; /* the caller's rank in that communicator */
    uint32_t site;
    uint8_t kind, flags, shape, activity;
    uint32_t neighbours; /* of a neighbourhood collective: a bit for each member that sends here */
};

_Static_assert(sizeof(struct record) == 64, "a record fills one cache line");

/* Messages are numbered for each tag modulo this prime, so ever-growing tags need bounded
 * memory. */
enum { TAG_CLASSES = 4093 };

/* What a thread is doing. Threads beyond ACTIVITIES share these. */
struct activity {
    _Alignas(64) _Atomic uint64_t enter; /* of the call in progress, or 0 */
    uint32_t site;
    int32_t tid;
};

struct destination {
    uint64_t rank, count, bytes;
};

/* Taken by the probe's own timer, where the agent may not use perf events. */
struct timer_sample {
    uint64_t time, pc, sp, fp, link;
    uint64_t nanoseconds; /* of CPU time that it stands for */
    uint64_t stack_size;
    char stack[TIMER_STACK];
};

enum phase { PHASE_PLAIN, PHASE_UNKNOWN_MPI, PHASE_RANK, PHASE_FINALIZED, PHASE_ABORTED };

/* Busy fields have cache lines of their own. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
struct shared {
    uint32_t version;

    /* The agent writes these before it answers the probe's greeting. */
    _Atomic int32_t agent;         /* its pid, to be woken after a long call; 0 once it has left */
    _Atomic uint32_t timer_period; /* in nanoseconds, or 0 if the probe need not sample */

    uint64_t started;
    _Atomic uint64_t ended;        /* 0 unless the process came to exit() */
    _Atomic uint64_t initialising; /* when MPI_Init was entered */
    _Atomic uint32_t phase;
    _Atomic uint32_t unloads; /* of libraries */
    uint64_t world;           /* names the MPI_COMM_WORLD */
    int32_t rank, size;
    _Atomic uint32_t callers; /* the most threads that were in MPI calls at once */
    uint64_t uncounted;       /* messages that found no room in `destinations` */

    _Alignas(64) _Atomic uint64_t head; /* records written */
    _Alignas(64) _Atomic uint64_t long_head, timer_head;
    _Atomic uint32_t site_count, destination_count;

    struct activity activities[ACTIVITIES];
    uint64_t long_calls[LONG_CALLS]; /* positions in the ring */
    uint8_t groups[GROUP_KEYS];      /* set for each communicator that the rank was ever in */
    char texts[1 << 18];
    struct timer_sample timer_samples[TIMER_SAMPLES];
    struct shared_site sites[SITES];
    struct destination destinations[DESTINATIONS];
    _Alignas(64) struct record ring[RING_RECORDS];
};

/* The text that starts there, or NULL. */
static inline const char *shared_text(const struct shared *shared, uint32_t start)
{
    size_t size = sizeof shared->texts;
    return start && start < size && memchr(shared->texts + start, 0, size - start)
               ? shared->texts + start
               : NULL;
}
