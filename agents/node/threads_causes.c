#include "agents/node/threads_causes.h"

#include "agents/node/ledger.h"
#include "agents/node/meters.h"
#include "agents/node/profile.h"

static void add_stint(struct process *process, struct wire_share share, struct stint stint,
                      double sign)
{
    const struct moment *previous = NULL;
    for (size_t i = profile_since(process, stint.from);
         i < process->history.count && process->history.items[i].ticks < stint.to; i++) {
        const struct moment *moment = &process->history.items[i];
        if (moment->tid != stint.tid)
            continue;
        share.path = moment->path;
        share.blocked = moment->blocked;
        share.seconds = sign * moment->weight;
        share.variance = profile_variance(moment, previous);
        previous = moment;
        ledger_share(process, share);
    }
}

static void take(struct agent *agent, struct process *process, const struct thread_wait *wait)
{
    int64_t ticks =
        (int64_t)((wait->late.to - wait->late.from) - (wait->waiting.to - wait->waiting.from));
    struct wire_share whole = {.site = meters_place(agent, process, wait->meter),
                               .attribute = "wait_cause",
                               .seconds = (double)ticks * agent->timebase.tick};
    if (!whole.site || ticks <= 0 || wait->late.from < process->forgotten)
        return;
    ledger_share(process, whole);
    add_stint(process, whole, wait->late, 1);
    add_stint(process, whole, wait->waiting, -1);
}

/* Without perf events only one thread has samples, which compare with nothing. */
void threads_find_causes(struct agent *agent, struct process *process, uint64_t *tail)
{
    const struct shared_threads *threads = &process->shared->threads;
    uint64_t head = threads->wait_head;
    if (sampler_problem(process->sampler))
        return;
    if (head - *tail > THREAD_WAITS)
        *tail = head - THREAD_WAITS;
    while (*tail < head) {
        const struct thread_wait *shared = &threads->waits[(*tail)++ % THREAD_WAITS];
        struct thread_wait wait;
        memcpy(&wait, shared, sizeof wait);
        atomic_thread_fence(memory_order_acquire);
        if (wait.number == *tail && shared->number == *tail)
            take(agent, process, &wait);
    }
}
