/* The census of one MPI call, and its records in the ring. This is the path that every call takes:
 * it allocates nothing and makes no system call, and locks only under MPI_THREAD_MULTIPLE. */
#pragma once

#include "agents/probe/mpi/map.h"
#include "agents/probe/probe.h"
#include "agents/wire/ticks.h"

#define HOT static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define PRIVATE __attribute__((visibility("hidden")))

struct rank {
    struct shared *shared; /* NULL outside MPI_Init and MPI_Finalize, and in a forked child */
    bool threaded;
    atomic_bool locked;
    _Atomic uint32_t unloads; /* of libraries */
    uint32_t unloads_seen;
    struct map sites; /* by return address and function */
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
    const void *call; /* the call in progress, on the stack */
    struct activity *activity;
    struct polling polling;
};

extern PRIVATE struct rank rank;
extern PRIVATE _Thread_local struct thread thread;

struct call {
    struct shared *shared;
    struct shared_site *site;
    uint64_t enter, leave; /* 0 for a poll that is not timed */
    uint64_t first, next;  /* positions in the ring */
    uint64_t sent, received;
    uint8_t last_flags;
};

struct shared_site *site_add(struct shared *shared, enum call_id id, const void *address);
struct activity *thread_add(struct shared *shared);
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
    atomic_store_explicit(&rank.locked, false, memory_order_release);
}

HOT uint64_t site_key(enum call_id id, const void *address)
{
    return (uint64_t)address ^ (uint64_t)(id + 1) << 56;
}

HOT struct shared_site *site_find(struct shared *shared, enum call_id id, const void *address)
{
    rank_lock();
    if (RARELY(atomic_load_explicit(&rank.unloads, memory_order_relaxed) != rank.unloads_seen)) {
        rank.unloads_seen = rank.unloads;
        map_clear(&rank.sites);
    }
    const struct slot *slot = map_find(&rank.sites, site_key(id, address));
    struct shared_site *site = slot ? slot->pointer : NULL;
    rank_unlock();
    return RARELY(!site) ? site_add(shared, id, address) : site;
}

/* Returns false for a call that is not measured: one that MPI makes from within another. The stack
 * tells, rather than a flag, because an error handler may have jumped out of the earlier call. */
HOT bool call_enter(struct call *call, enum call_id id, enum call_kind kind, const void *address)
{
    call->shared = rank.shared;
    if (RARELY(!call->shared || (uintptr_t)call < (uintptr_t)thread.call))
        return false;
    thread.call = call;
    call->site = site_find(call->shared, id, address);
    if (kind == KIND_Poll && thread.polling.skip) {
        thread.polling.skip--;
        call->enter = 0;
        return true;
    }
    struct activity *activity =
        RARELY(!thread.activity) ? thread_add(call->shared) : thread.activity;
    call->enter = ticks_now();
    activity->site = call->site->index;
    atomic_store_explicit(&activity->enter, call->enter, memory_order_release);
    return true;
}

/* MPI may run the program's callbacks during this call, and their calls count. */
HOT void call_admit_others(void)
{
    thread.call = NULL;
}

/* Takes the lock, which the call holds until it is finished. */
HOT void call_leave(struct call *call, enum call_kind kind)
{
    call->leave = kind == KIND_Poll && !call->enter ? 0 : ticks_now();
    if (RARELY(call->leave < call->enter))
        call->leave = call->enter;
    rank_lock();
    call->first = call->next = atomic_load_explicit(&call->shared->head, memory_order_relaxed);
    call->sent = call->received = 0;
    call->last_flags = RECORD_LAST;
}

HOT void call_found(struct call *call)
{
    if (!call->leave)
        call->leave = ticks_now();
    call->enter = poll_succeeded(call->shared, call->site, call->enter, call->leave);
}

/* Adds a record, given without what is the same for the whole call. */
HOT void call_record(struct call *call, struct record record)
{
    if (RARELY(call->next - call->first == CALL_RECORDS)) {
        call->last_flags |= RECORD_CUT;
        return;
    }
    record.enter = call->enter;
    record.leave = call->leave;
    record.site = call->site->index;
    record.activity = (uint8_t)(thread.activity - call->shared->activities);
    record.flags |= call->next == call->first ? RECORD_FIRST : 0;
    call->shared->ring[call->next++ % RING_RECORDS] = record;
}

HOT void call_close(void)
{
    rank_unlock();
    atomic_store_explicit(&thread.activity->enter, 0, memory_order_release);
    thread.call = NULL;
}

HOT void call_finish(struct call *call)
{
    if (call->next == call->first)
        call_record(call, (struct record){.kind = RECORD_PLAIN});
    call->shared->ring[(call->next - 1) % RING_RECORDS].flags |= call->last_flags;
    atomic_store_explicit(&call->shared->head, call->next, memory_order_release);

    struct shared_site *site = call->site;
    site->bytes += call->sent > call->received ? call->sent : call->received;
    site->bytes_sent += call->sent;
    uint64_t ticks = call->leave - call->enter;
    struct stratum *stratum = &site->strata[stratum_of(ticks)];
    stratum->latest = call->first;
    stratum->calls++;
    stratum->ticks += ticks;
    if (RARELY(stratum >= &site->strata[FIRST_LONG_STRATUM]))
        call_was_long(call->shared, stratum, ticks);
    call_close();
}

HOT void call_fail(struct call *call)
{
    call->site->failed_polls++;
    if (RARELY(call->enter))
        poll_timed(call->shared, call->site, call->enter, call->leave);
    else
        thread.polling.untimed++;
    call_close();
}
