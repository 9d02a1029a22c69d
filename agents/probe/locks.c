#include "agents/probe/locks.h"

#include "agents/probe/hooks.h"

#include <errno.h>
#include <pthread.h>

enum { FREE_TICKS = 1 << 8 }; /* a lock that nobody else wants takes less */

/* The lock that each thread has taken last. */
static struct taking {
    _Alignas(64) const void *lock;
    uint64_t when;
    int32_t tid;
} takings[THREAD_NUMBERS];
static _Atomic uint32_t takers;

struct attempt lock_wanted(const char *call, const void *address)
{
    struct meter *meter = thread_meter(call, CONSTRUCT_LOCK, address);
    if (!meter)
        return (struct attempt){0};
    struct member *member = team_member();
    uint64_t now = ticks_now();
    if (member)
        atomic_store_explicit(&member->queuing, now, memory_order_relaxed);
    return (struct attempt){meter, now};
}

static struct stint last_holding(const void *lock, const struct taking *own, uint64_t enter,
                                 uint64_t now)
{
    const struct taking *last = NULL;
    for (const struct taking *other = takings; other <= takings + takers; other++)
        if (other != own && other->lock == lock && (!last || other->when > last->when))
            last = other;
    return last ? (struct stint){last->when > enter ? last->when : enter, now, last->tid}
                : (struct stint){0};
}

void lock_taken(struct attempt attempt, const void *lock, int32_t holder)
{
    if (!attempt.meter)
        return;
    uint64_t now = ticks_now(), ticks = ticks_between(attempt.enter, now),
             *counts = attempt.meter->counts;
    uint32_t number = probe_thread_number;
    struct member *member = team_member();
    takings[number] = (struct taking){lock, now, probe_tid()};
    if (RARELY(number > takers))
        takers = number;
    counts[THREAD_CALLS]++;
    if (member)
        atomic_store_explicit(&member->queuing, 0, memory_order_relaxed);
    if (ticks < FREE_TICKS)
        return;
    if (member) {
        member->locked_out += ticks;
        ticks = ticks_between(member->excused, ticks);
        member->excused = 0;
    }
    counts[THREAD_WAIT] += ticks;
    meter_spend(attempt.meter, ticks);
    if (ticks < CALM_TICKS)
        return;
    team_log_spell(attempt.meter, CONSTRUCT_LOCK, (struct stint){attempt.enter, now, probe_tid()});
    struct stint holding = holder ? (struct stint){attempt.enter, now, holder}
                                  : last_holding(lock, &takings[number], attempt.enter, now);
    if (holding.tid)
        team_log_wait(attempt.meter, holding, (struct stint){0});
}

/* A mutex that is free costs no reading of the clock. */
WRAP(int, pthread_mutex_lock, (pthread_mutex_t * mutex))
{
    if (!probe_memory)
        return HIDDEN(pthread_mutex_lock)(mutex);
    int result = pthread_mutex_trylock(mutex);
    if (result == 0 || result == EOWNERDEAD || result == ENOTRECOVERABLE)
        return result;
    int32_t holder = mutex->__data.__owner;
    struct attempt attempt =
        probe_in_mpi() ? (struct attempt){0} : lock_wanted("pthread_mutex_lock", CALLER);
    result = HIDDEN(pthread_mutex_lock)(mutex);
    lock_taken(attempt, mutex, holder);
    return result;
}
