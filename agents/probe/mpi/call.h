/* The census of one MPI call, and its records in the ring. This is the path that every call takes:
 * it allocates nothing and makes no system call, and locks only under MPI_THREAD_MULTIPLE.
 *
 * Its cost follows its number of stores. They queue behind MPI's last store, to a line that another
 * core has, and once the queue is full MPI's next call cannot start. So neighbours are stored as
 * one. */
#pragma once

#include "agents/probe/mpi/map.h"
#include "agents/probe/probe.h"
#include "agents/wire/ticks.h"

enum { RECENT_SITES = 1024 };

typedef uint64_t two_words __attribute__((vector_size(16), aligned(4), may_alias));
typedef uint32_t four_halves __attribute__((vector_size(16), aligned(4), may_alias));
typedef uint64_t one_word __attribute__((aligned(4), may_alias));
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "as call_record packs its bytes");

struct rank {
    struct shared *shared; /* NULL outside MPI_Init and MPI_Finalize, and in a forked child */
    bool threaded;
    atomic_bool locked;
    _Atomic uint32_t callers; /* threads that are in a call, counted under MPI_THREAD_MULTIPLE */
    _Atomic bool unloaded;    /* a library, so that `sites` is out of date */
    struct map sites;         /* by return address and function */
    /* The sites that need no lock and no further check; emptied whenever that ends. */
    struct recent_site {
        _Atomic uint64_t key;
        struct shared_site *site;
    } recent[RECENT_SITES];
};

/* What polls.c remembers of a thread's latest failed polls. */
struct polling {
    uint32_t skip;         /* polls still to go untimed */
    uint32_t untimed;      /* since the last timed one */
    uint32_t calm;         /* timed ones in a row that followed each other quickly */
    uint64_t leave;        /* of the last timed one */
    uint64_t head;         /* of the ring then: if it has moved, other calls came between */
    uint64_t typical;      /* ticks of one */
    uint64_t since, ticks; /* when this loop began, and how much of it was polling */
    int64_t off_cpu;       /* nanoseconds that the thread had been off the CPU; 0 if not read */
};

struct thread {
    uintptr_t call; /* where the call in progress has its stack frame */
    struct activity *activity;
    uint8_t activity_index;
    uint16_t passing; /* one more than the function whose Fortran binding may call its C twin */
    struct polling polling;
};

extern EXPORT struct wrappers sounder_wrappers;
extern PRIVATE struct rank rank;
extern PRIVATE _Thread_local struct thread thread;

struct call {
    bool quick; /* the site was recent, so no lock is needed */
    struct shared *shared;
    struct shared_site *site;
    const void *caller;    /* where it returns to in the user's code */
    uint64_t enter, leave; /* 0 for a poll that is not timed */
    uint64_t first, next;  /* positions in the ring */
    struct record *last;
    uint64_t sent, delivered, received; /* bytes of sends started, of sends completed */
    uint8_t last_flags;
};

struct found_site {
    struct shared_site *site;
    const void *caller;
};

/* `frame` is where the wrapper's stack frame begins. */
struct found_site site_find(struct shared *shared, enum call_id id, const void *address,
                            uintptr_t frame);
/* The site itself, or for a call in or across a pause a stand-in whose counts nobody reads. */
struct shared_site *site_unless_paused(const struct shared *shared, struct shared_site *site,
                                       uint64_t enter);
void sites_forget_recent(void);
void thread_add(struct shared *shared);
void thread_count_caller(struct shared *shared);
void rank_wait_for_lock(void);
void call_was_long(struct shared *shared, const struct stratum *stratum, uint64_t ticks);
void poll_timed(struct shared *shared, struct shared_site *site, uint64_t enter, uint64_t leave);
/* Returns when the successful poll counts as entered. */
uint64_t poll_succeeded(struct shared *shared, struct shared_site *site, uint64_t enter,
                        uint64_t leave);

HOT void rank_lock(void)
{
    if (RARELY(rank.threaded) && atomic_exchange_explicit(&rank.locked, true, memory_order_acquire))
        rank_wait_for_lock();
}

HOT void rank_unlock(void)
{
    if (RARELY(rank.threaded))
        atomic_store_explicit(&rank.locked, false, memory_order_release);
}

HOT uint64_t site_key(enum call_id id, const void *address)
{
    return (uint64_t)address ^ (uint64_t)(id + 1) << 54;
}

HOT struct recent_site *recent_site(uint64_t key)
{
    return &rank.recent[key % RECENT_SITES];
}

/* Whether the call can take the quick way. */
HOT bool call_is_quick(enum call_id id, const void *address)
{
    uint64_t key = site_key(id, address);
    return !RARELY(atomic_load_explicit(&recent_site(key)->key, memory_order_relaxed) != key) &&
           !RARELY(!thread.activity) && !RARELY(thread.call);
}

/* Returns false for a call that is not measured: one that MPI makes from within another. The stack
 * tells, rather than a flag, because an error handler may have jumped out of the earlier call. */
HOT bool call_enter(struct call *call, bool quick, enum call_id id, enum call_kind kind,
                    const void *address)
{
    uintptr_t frame = (uintptr_t)__builtin_dwarf_cfa();
    call->quick = quick;
    call->shared = rank.shared;
    if (quick) {
        call->site = recent_site(site_key(id, address))->site;
        call->caller = address;
    } else {
        if (!call->shared || frame < thread.call)
            return false;
        struct found_site found = site_find(call->shared, id, address, frame);
        call->site = found.site;
        call->caller = found.caller;
        if (!thread.activity)
            thread_add(call->shared);
        if (rank.threaded)
            thread_count_caller(call->shared);
    }
    thread.call = frame;
    if (kind == KIND_Poll && thread.polling.skip) {
        thread.polling.skip--;
        call->enter = 0;
        return true;
    }
    call->enter = ticks_now();
    thread.activity->site = call->site->index;
    atomic_store_explicit(&thread.activity->enter, call->enter, memory_order_release);
    return true;
}

/* MPI may run the program's callbacks during this call, and their calls count. */
HOT void call_admit_others(void)
{
    thread.call = 0;
}

/* Takes the lock, which the call holds until it is finished. */
HOT void call_leave(struct call *call, enum call_kind kind)
{
    call->leave = kind == KIND_Poll && !call->enter ? 0 : ticks_now();
    if (RARELY(call->leave < call->enter))
        call->leave = call->enter;
    if (!call->quick)
        rank_lock();
    if (RARELY(atomic_load_explicit(&call->shared->counted_from, memory_order_relaxed)))
        call->site = site_unless_paused(call->shared, call->site, call->enter);
    call->first = call->next = atomic_load_explicit(&call->shared->head, memory_order_relaxed);
    call->last = NULL;
    call->sent = call->delivered = call->received = 0;
    call->last_flags = RECORD_LAST;
}

HOT void call_found(struct call *call)
{
    if (!call->leave)
        call->leave = ticks_now();
    call->enter = poll_succeeded(call->shared, call->site, call->enter, call->leave);
}

/* Adds a record, for the caller to complete in place: building one elsewhere and copying it would
 * stall on the processor's store buffer for longer than all the rest takes. */
HOT struct record *call_record(struct call *call, enum record_kind kind, uint8_t flags)
{
    struct record *record = &call->shared->ring[call->next % RING_RECORDS];
    __builtin_prefetch(record + 4, 1);
    flags |= call->next == call->first ? RECORD_FIRST : 0;
    *(two_words *)&record->enter = (two_words){call->enter, call->leave};
    *(one_word *)&record->site = call->site->index | (uint64_t)kind << 32 | (uint64_t)flags << 40 |
                                 (uint64_t)thread.activity_index << 56;
    if (RARELY(call->next - call->first == CALL_RECORDS)) { /* written, but never published */
        call->last_flags |= RECORD_CUT;
    } else {
        call->last = record;
        call->next++;
    }
    return record;
}

HOT void call_close(const struct call *call)
{
    if (!call->quick && rank.threaded) {
        rank.callers--;
        rank_unlock();
    }
    atomic_store_explicit(&thread.activity->enter, 0, memory_order_release);
    thread.call = 0;
}

HOT void call_finish(struct call *call)
{
    struct record *last = call->last ? call->last : call_record(call, RECORD_PLAIN, 0);
    last->flags |= call->last_flags;
    atomic_store_explicit(&call->shared->head, call->next, memory_order_release);

    struct shared_site *site = call->site;
    uint64_t out = call->sent > call->delivered ? call->sent : call->delivered;
    site->bytes += out > call->received ? out : call->received;
    site->bytes_opposite += out > call->received ? call->received : out;
    site->bytes_delivered += call->delivered;
    site->bytes_sent += call->sent;
    uint64_t ticks = call->leave - call->enter;
    struct stratum *stratum = &site->strata[stratum_of(ticks)];
    stratum->latest = call->first;
    *(two_words *)&stratum->calls += (two_words){1, ticks};
    if (RARELY(ticks >= LONG_TICKS))
        call_was_long(call->shared, stratum, ticks);
    if (RARELY(atomic_load_explicit(&call->shared->teams, memory_order_relaxed))) {
        site->in_team += ticks;
        site->team_idle += sounder_wrappers.probe->idle_during(call->enter, call->leave);
    }
    if (tracing_add(&site->tracing, ticks))
        sounder_wrappers.probe->trace(&site->tracing, site->index);
    call_close(call);
}

HOT void call_fail(struct call *call)
{
    call->site->failed_polls++;
    if (RARELY(call->enter))
        poll_timed(call->shared, call->site, call->enter, call->leave);
    else
        thread.polling.untimed++;
    call_close(call);
}
