/* The memory that a probe writes and its agent reads. Pages that are never touched cost nothing.
 * Counters only grow, and a count is published after the items that it covers. */
#pragma once

#include "agents/wire/calls.h"
#include "agents/wire/capture.h"
#include "agents/wire/entries.h"
#include "agents/wire/threads.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

enum {
    SHARED_VERSION = 7,
    RING_RECORDS = 1 << 17,
    CALL_RECORDS = 1 << 12, /* a call with more messages is counted, but cannot be examined */
    SITES = 1 << 14,        /* further sites are counted by MPI function, without an address */
    DESTINATIONS = 1 << 18,
    ACTIVITIES = 64,
    LONG_CALLS = 1024,
    GROUP_KEYS = 1 << 14,
    TIMER_SAMPLES = 64,
    TIMER_STACK = 4096,
    METERS = 1 << 15,
    METER_COUNTS = 18,
    SWITCHES = 1024,
    TRACES = 32,
    TRACE_STACK = 8192,
    /* The default action of this signal is none, so a stray one harms nobody. */
    QUIET_SIGNAL = SIGURG,
    RESUME_FLAG = 1 << 16, /* of x86-64, which a page fault sets */
};

/* The census sorts a site's calls by duration, each stratum four times as long as the one before.
 * What examined calls show is scaled within their stratum, so quick calls never speak for slow. */
enum { STRATA = 16, LONG_TICKS = 1 << 20 }; /* a stratum starts there, at about 0.4 ms */

static inline unsigned stratum_of(uint64_t ticks)
{
    if (__builtin_expect(ticks < 4096, 1))
        return 0;
    unsigned stratum = (unsigned)(53 - __builtin_clzll(ticks)) / 2;
    return stratum < STRATA ? stratum : STRATA - 1;
}

/* Decides which of a site's calls leave a trace: the one that takes the site's time past `next`. */
struct tracing {
    uint64_t ticks, next;
    uint64_t traced; /* the ticks that traces stand for */
};

struct shared_site {
    uint64_t address; /* of the call's last byte, as the object's ELF file has it */
    uint32_t object;  /* where the object's path starts in `texts`; 0 if it is not known */
    uint32_t call;
    uint32_t function, path, line; /* of a site in a script; the first two are in `texts` */
    uint64_t transfers, bytes, bytes_opposite, bytes_sent, bytes_delivered;
    uint64_t failed_polls;
    uint64_t polling, succeeding; /* a poll's ticks; its strata hold whole loops instead */
    int32_t source;               /* of all messages received here, or one of the two below */
    uint32_t index;
    uint64_t in_team;   /* ticks of the calls that ended during a parallel region */
    uint64_t team_idle; /* and those for which its other threads waited meanwhile */
    struct tracing tracing;
    struct stratum {
        uint64_t calls, ticks;
        uint64_t latest; /* the position of that call in the ring */
    } strata[STRATA];
};

/* One thread's counts at a site that is not MPI's. The family that names the class says what `kind`
 * and the counts mean. A thread that has ended leaves its meters to the next. */
struct meter {
    _Alignas(64) uint64_t address; /* as in a site */
    uint32_t object, call, label;  /* in `texts`; 0 for none */
    _Atomic uint32_t class;        /* likewise, and written last */
    uint32_t kind, thread;
    struct tracing tracing;
    uint64_t counts[METER_COUNTS];
};

/* The stack at the end of a call, from which the agent finds the site's callers. */
struct trace {
    _Atomic uint64_t number; /* its position plus one, once it is whole */
    uint32_t site;           /* the index of an MPI site, or SITES plus that of a meter */
    uint64_t ticks;          /* that it stands for */
    uint64_t pc, sp, fp, link;
    uint64_t stack_size;
    char stack[TRACE_STACK];
};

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
    uint64_t faulting;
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
    uint32_t timeline;             /* all regions and barriers are logged */
    /* The end of a batch step kills the agent too, so while this is set exit() waits for it. */
    _Atomic uint32_t awaited;

    uint64_t started;
    int32_t parent;
    int32_t siblings;              /* how many processes its launcher has started; else 0 */
    _Atomic uint64_t ended;        /* 0 unless the process came to exit() */
    _Atomic uint64_t initialising; /* when MPI_Init was entered */
    _Atomic uint32_t phase;
    _Atomic uint32_t unloads; /* of libraries */
    uint64_t world;           /* names the MPI_COMM_WORLD */
    int32_t rank, size;
    _Atomic uint32_t callers; /* the most threads that were in MPI calls at once */
    _Atomic uint32_t team;    /* the most that were in parallel regions at once */
    uint64_t uncounted;       /* messages that found no room in `destinations` */

    _Alignas(64) _Atomic uint64_t head; /* records written */
    _Atomic uint32_t paused;            /* its reasons; while there is one, nothing is counted */
    _Atomic uint64_t counted_from;      /* 0, or the end of the last pause; in one, UINT64_MAX */
    _Atomic uint32_t teams;             /* outermost parallel regions that are running */
    _Alignas(64) _Atomic uint64_t long_head, timer_head, trace_head;
    _Atomic uint32_t site_count, destination_count;
    _Atomic uint32_t meter_count; /* passes METERS if some found no room */

    uint64_t paused_ticks; /* of the pauses that have ended */
    _Atomic uint64_t switch_count;
    uint64_t switches[SWITCHES]; /* when pauses began, as odd ticks, and ended, as even ones */

    struct activity activities[ACTIVITIES];
    struct message_total sizes[SIZE_CLASSES]; /* of the messages that it has sent */
    uint64_t long_calls[LONG_CALLS];          /* positions in the ring */
    uint8_t groups[GROUP_KEYS]; /* set for each communicator that the rank was ever in */
    char texts[1 << 20];
    struct shared_threads threads;
    struct shared_entries entries;
    struct shared_lab lab;
    struct trace traces[TRACES];
    struct meter meters[METERS];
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
