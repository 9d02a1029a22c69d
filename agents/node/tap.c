#include "agents/node/tap.h"

#include "base/clock.h"

#include <errno.h>

struct tapped {
    struct sample_ring *ring; /* NULL if the kernel has refused it */
    struct ring_reading last;
};

struct tap {
    struct perf_event_attr event;
    unsigned hertz;
    struct table threads;
};

struct draining {
    struct agent *agent;
    struct process *process;
    const struct tap_listener *listener;
};

struct tap *tap_create(struct perf_event_attr event, unsigned hertz)
{
    struct tap *tap = xcalloc(1, sizeof *tap);
    *tap = (struct tap){.event = event, .hertz = hertz};
    return tap;
}

static void close_threads(struct table *threads)
{
    TABLE_EACH (struct tapped, thread, *threads)
        ring_destroy(thread->ring);
    table_free_values(threads);
}

void tap_destroy(struct tap *tap)
{
    if (tap)
        close_threads(&tap->threads);
    free(tap);
}

bool tap_covers(const struct tap *tap, int tid)
{
    const struct tapped *thread = table_get(&tap->threads, (uint64_t)tid);
    return thread && thread->ring;
}

void tap_drop(struct tap *tap, int tid)
{
    struct tapped *thread = table_ensure(&tap->threads, (uint64_t)tid, sizeof *thread);
    ring_destroy(thread->ring);
    thread->ring = NULL;
}

static void take(void *context, const struct sample *sample)
{
    const struct draining *draining = context;
    draining->agent->sample_count++;
    draining->listener->sample(draining->listener->context,
                               profile_locate(draining->agent, draining->process, sample),
                               sample->weight);
}

static void drain_thread(struct draining *draining, int tid, struct tapped *thread)
{
    ring_drain(thread->ring, &(struct usage){0}, take, draining);
    const struct tap_listener *listener = draining->listener;
    if (!listener->count)
        return;
    struct ring_reading now = ring_read_count(thread->ring), last = thread->last;
    if (now.enabled <= last.enabled)
        return;
    thread->last = now;
    listener->count(listener->context, tid,
                    (struct ring_reading){now.count - last.count, now.enabled - last.enabled,
                                          now.running - last.running});
}

int tap_drain(struct tap *tap, struct agent *agent, struct process *process,
              const struct tap_listener *listener)
{
    agent->tapped = clock_now();
    struct draining draining = {agent, process, listener};
    VEC_EACH (entry, tap->threads.entries)
        if (((struct tapped *)entry->value)->ring)
            drain_thread(&draining, (int)entry->key, entry->value);
    struct table living = {0};
    int refusal = 0;
    for (int i = 0, tid; !process->ended && (tid = sampler_thread(process->sampler, (size_t)i));
         i++) {
        struct tapped *known = table_get(&tap->threads, (uint64_t)tid),
                      *thread = table_ensure(&living, (uint64_t)tid, sizeof *thread);
        if (known) {
            *thread = *known;
            known->ring = NULL;
        } else if (!(thread->ring = ring_create_tap(tid, tap->event, tap->hertz)) &&
                   errno != ESRCH) {
            refusal = errno;
        }
        if (thread->ring && ring_is_evicted(thread->ring)) {
            ring_destroy(thread->ring);
            thread->ring = NULL;
            refusal = ENOMEM;
        }
    }
    close_threads(&tap->threads);
    tap->threads = living;
    return refusal;
}
