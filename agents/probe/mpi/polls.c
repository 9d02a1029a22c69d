/* The time of polls. All are counted, but while they come quickly only about one in thirty is
 * timed, and stands for those before it. A loop that does little but poll counts as polling in
 * full. */
#include "agents/probe/mpi/call.h"

#include "base/hash.h"

#include <time.h>

enum {
    QUICK_TICKS = 4096,  /* from one poll to the next, below which not all are timed */
    CALM_POLLS = 64,     /* so many must have been quick */
    CLOCK_TICKS = 32,    /* of a timed poll's duration are the reading of the clock */
    GAP_TICKS = 1 << 18, /* a gap in the polling that is worth a system call to explain */
};

static int64_t nanoseconds(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* A gap in a polling loop is work, or the thread lost its CPU. Returns the ticks of the latter. */
static uint64_t ticks_off_cpu(struct polling *polling, uint64_t now)
{
    static _Thread_local int64_t wall_then;
    static _Thread_local uint64_t ticks_then;
    int64_t wall = nanoseconds(CLOCK_MONOTONIC);
    int64_t off_cpu = wall - nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    double share = polling->off_cpu && off_cpu > polling->off_cpu && wall > wall_then
                       ? (double)(off_cpu - polling->off_cpu) / (double)(wall - wall_then)
                       : 0;
    uint64_t ticks = (uint64_t)(share * (double)(now - ticks_then));
    polling->off_cpu = off_cpu;
    wall_then = wall;
    ticks_then = now;
    return ticks;
}

/* The polling among the ticks since the last timed poll, given the `own` ticks of this one. */
static uint64_t account(struct polling *polling, uint64_t head, uint64_t own, uint64_t leave)
{
    uint64_t polls = polling->untimed + 1U, span = leave - polling->leave;
    bool alone = polling->leave && head == polling->head;
    uint64_t ticks = own + (polls - 1) * polling->typical;
    if (alone && span <= polls * 2 * (polling->typical + CLOCK_TICKS))
        ticks = span;
    else if (alone && span > GAP_TICKS && own < span / 2 && polling->off_cpu)
        ticks += ticks_off_cpu(polling, leave);
    if (ticks > span)
        ticks = span;

    polling->ticks += ticks;
    if (!alone || leave - polling->since > 2 * polling->ticks) {
        polling->ticks = alone ? ticks : own;
        polling->since = leave - polling->ticks;
        polling->off_cpu = 0;
    }
    polling->calm = span < polls * QUICK_TICKS ? polling->calm + (polling->calm < CALM_POLLS) : 0;
    polling->untimed = 0;
    polling->leave = leave;
    polling->head = head;
    return ticks;
}

void poll_timed(struct shared *shared, struct shared_site *site, uint64_t enter, uint64_t leave)
{
    struct polling *polling = &thread.polling;
    uint64_t own = leave - enter;
    uint64_t net = own > CLOCK_TICKS ? own - CLOCK_TICKS : 0;
    uint64_t ceiling = 4 * (polling->typical + CLOCK_TICKS); /* an interrupt is not typical */
    polling->typical = (7 * polling->typical + (net < ceiling ? net : ceiling) + 4) / 8;
    site->polling += account(polling, shared->head, own, leave);
    if (!polling->off_cpu && polling->ticks > GAP_TICKS)
        ticks_off_cpu(polling, leave);
    /* A random stride gives each site of a loop its turn. */
    polling->skip = polling->calm == CALM_POLLS ? 16 + (uint32_t)(hash_add(0, leave) % 32) : 0;
}

uint64_t poll_succeeded(struct shared *shared, struct shared_site *site, uint64_t enter,
                        uint64_t leave)
{
    struct polling *polling = &thread.polling;
    uint64_t own = enter ? leave - enter : polling->typical;
    uint64_t ticks = account(polling, shared->head, own, leave);
    own = own < ticks ? own : ticks;
    site->succeeding += own;
    site->polling += ticks - own;
    return polling->since;
}
