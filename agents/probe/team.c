#include "agents/probe/team.h"
#include "agents/probe/kernel.h"

#include <unistd.h>

enum {
    CALM_REGIONS =
        16, /* short ones in a row, after which only one in about SKIPPED is timed inside */
    SKIPPED = 64,
    LEAST_GAP = 1 << 13,
    LEAST_WAIT = 1 << 12, /* for a shorter one, nobody is asked when it came */
};

struct team team;
_Thread_local struct membership membership;
static struct member members[LARGEST_TEAM];

/* Only the thread that has started the region uses this. */
static struct {
    _Alignas(64) struct meter *meter;
    const void *address;
    uint64_t begin, count;
    uint64_t
        finder; /* the thread that has looked for that meter, and the state of the process then */
    struct meter stand_in; /* in a pause */
} region;

int32_t probe_tid(void)
{
    static _Thread_local int32_t tid;
    static _Thread_local const struct shared *owner; /* a forked child has other memory */
    if (RARELY(!tid || owner != probe_memory)) {
        tid = kernel_tid();
        owner = probe_memory;
    }
    return tid;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

void team_log_wait(const struct meter *meter, struct stint late, struct stint waiting)
{
    struct shared *shared = probe_memory;
    if (!shared)
        return;
    uint64_t position = shared->threads.wait_head++;
    struct thread_wait *wait = &shared->threads.waits[position % THREAD_WAITS];
    wait->number = 0;
    wait->meter = (uint32_t)(meter - shared->meters);
    wait->late = late;
    wait->waiting = waiting;
    wait->number = position + 1;
}

void team_log_spell(const struct meter *meter, enum construct construct, struct stint stint)
{
    struct shared *shared = probe_memory;
    if (!shared || !(construct == CONSTRUCT_LOCK || shared->timeline ||
                     (stint.to >= shared->threads.spells_from &&
                      shared->threads.spell_head < shared->threads.spell_limit)))
        return;
    uint64_t position = shared->threads.spell_head++;
    struct thread_spell *spell = &shared->threads.spells[position % THREAD_SPELLS];
    spell->number = 0;
    spell->meter = (uint32_t)(meter - shared->meters);
    spell->construct = construct;
    spell->stint = stint;
    spell->number = position + 1;
}

/* States */

static void account(struct member *member, uint64_t now)
{
    uint64_t *count = member->state & STATE_WAITING ? &member->idle : (uint64_t *)member->state;
    if (count)
        *count += ticks_between(member->mark, now);
    member->mark = now;
}

uintptr_t member_switch(struct member *member, uintptr_t state)
{
    uintptr_t before = member->state;
    account(member, ticks_now());
    member->state = state;
    return before;
}

static struct meter *task_meter(const void *address)
{
    if (!atomic_load_explicit(&team.tasking, memory_order_relaxed))
        team.tasking = true;
    return thread_meter("omp task", CONSTRUCT_TASK, address);
}

/* A short pause before a task is what it costs to get one. */
uintptr_t member_start_task(struct member *member, const void *address)
{
    struct meter *meter = task_meter(address);
    uintptr_t before = member->state;
    uint64_t now = ticks_now();
    if (meter && before & STATE_WAITING && now - member->mark < CALM_TICKS)
        member->state = (uintptr_t)&meter->counts[THREAD_OVERHEAD];
    account(member, now);
    member->state = meter ? (uintptr_t)&meter->counts[THREAD_WORK] : 0;
    if (meter) {
        meter->counts[THREAD_CALLS]++;
        meter->counts[THREAD_READINGS]++;
    }
    return before;
}

uintptr_t member_make_task(struct member *member, const void *address)
{
    struct meter *meter = task_meter(address);
    if (meter)
        meter->counts[THREAD_READINGS]++;
    return member_switch(member, meter ? (uintptr_t)&meter->counts[THREAD_OVERHEAD] : 0);
}

/* Waits */

struct delay {
    uint64_t wait, imbalance;
};

/* A thread that is late only because it was woken late has not kept the others waiting by its work,
 * nor has one that was locked out. */
static struct delay delay_between(struct arrival own, struct arrival late)
{
    uint64_t own_span = ticks_between(own.since, own.at),
             late_span = ticks_between(late.since, late.at);
    uint64_t wait = least(ticks_between(own.at, late.at), ticks_between(own_span, late_span));
    return (struct delay){wait,
                          least(wait, ticks_between(ticks_between(own.locked_out, own_span),
                                                    ticks_between(late.locked_out, late_span)))};
}

static struct arrival arrival_now(const struct member *member)
{
    return (struct arrival){member->since, member->mark, member->locked_out};
}

/* Adds the member's wait to the meter, and returns it with what MPI calls have taken of it. */
static uint64_t add_delay(struct meter *meter, struct member *member, struct delay delay)
{
    uint64_t all = delay.wait + member->idle,
             counted = ticks_between(probe_memory->counted_from, ticks_now());
    meter->counts[THREAD_WAIT] +=
        team_weighted(least(ticks_between(member->excused, all), counted));
    meter->counts[THREAD_IMBALANCE] += team_weighted(
        least(ticks_between(member->excused, delay.imbalance + member->idle), counted));
    return all;
}

/* One waiting thread speaks for all, and they take turns. */
static bool is_witness(const struct member *member, const struct member *late, uint64_t turn,
                       uint32_t size)
{
    return size > 1 &&
           member == &members[((uint64_t)(late - members) + 1 + turn % (size - 1)) % size];
}

static void log_delay(const struct meter *meter, const struct member *member, struct arrival own,
                      const struct member *late, struct arrival last)
{
    if (ticks_between(own.at, last.at) > LEAST_WAIT + 2 * member->excused)
        team_log_wait(meter, (struct stint){last.since, last.at, late->tid},
                      (struct stint){own.since, own.at, member->tid});
}

static struct delay delay_at_barrier(const struct meter *meter, const struct member *member)
{
    unsigned turn = member->barriers % 2, size = team.size;
    const struct member *late = member;
    for (const struct member *other = members; other < members + size; other++)
        late = other->arrivals[turn].at > late->arrivals[turn].at ? other : late;
    if (is_witness(member, late, member->barriers, size))
        log_delay(meter, member, member->arrivals[turn], late, late->arrivals[turn]);
    return delay_between(member->arrivals[turn], late->arrivals[turn]);
}

void member_arrive(struct member *member, bool barrier)
{
    member_switch(member, member->state | STATE_WAITING);
    if (barrier)
        member->arrivals[++member->barriers % 2] = arrival_now(member);
}

void member_depart(struct member *member, bool barrier, const char *call, const void *address)
{
    uint64_t now = ticks_now(), last = ticks_between(member->mark, now);
    struct meter *meter = thread_meter(call, CONSTRUCT_BARRIER, address ? address : team.address);
    if (meter) {
        struct delay delay = {0};
        if (!barrier || team.tasking)
            delay.wait = delay.imbalance = last < CALM_TICKS ? 0 : last;
        else if (last >= LEAST_WAIT)
            delay = delay_at_barrier(meter, member);
        uint64_t inside = last + member->idle;
        meter->counts[THREAD_CALLS] += team.weight;
        meter->counts[THREAD_READINGS] += team.weight;
        meter->counts[THREAD_OVERHEAD] +=
            team_weighted(ticks_between(add_delay(meter, member, delay), inside));
        meter_spend(meter, team_weighted(inside));
        if (barrier)
            team_log_spell(meter, CONSTRUCT_BARRIER,
                           (struct stint){member->mark, now, member->tid});
    }
    member->state &= ~(uintptr_t)STATE_WAITING;
    member->mark = now;
    member->idle = member->excused = 0;
    if (barrier) {
        member->since = now;
        member->locked_out = 0;
    }
}

uint64_t team_idle_during(uint64_t enter, uint64_t leave)
{
    const struct member *own = leave - enter >= LEAST_WAIT ? team_member() : NULL;
    uint64_t idle = 0;
    for (struct member *member = members; own && member < members + team.size; member++) {
        uint64_t since = member->state & STATE_WAITING ? member->mark : member->queuing;
        if (member == own || !since || since < region.begin)
            continue;
        since = since > enter ? since : enter;
        uint64_t ticks =
            ticks_between(since > member->excused_until ? since : member->excused_until, leave);
        member->excused += ticks;
        member->excused_until = leave;
        idle += ticks;
    }
    return team_weighted(idle);
}

void team_excuse(uint64_t ticks)
{
    const struct member *own = team_member();
    for (struct member *member = members; own && member < members + team.size; member++)
        member->excused += member == own ? 0 : ticks;
}

/* Regions */

void team_enter(unsigned index, unsigned size)
{
    struct shared *shared = probe_memory;
    membership.member = NULL;
    if (index == 0 && shared) {
        team.size = size <= LARGEST_TEAM ? size : 0;
        region.meter->counts[REGION_SIZE] = size;
        if (size > shared->team)
            shared->team = size;
    }
    if (size > LARGEST_TEAM)
        return;
    uint64_t now = ticks_now();
    members[index] = (struct member){.mark = now, .start = now, .since = now, .tid = probe_tid()};
    membership = (struct membership){&members[index], team.timed};
}

void team_note_other(void)
{
    if (probe_memory && !probe_memory->threads.irregular)
        probe_memory->threads.irregular = true;
}

#define PUBLISH(field, value) atomic_store_explicit(&(field), value, memory_order_release)

static void close_gap(struct shared *shared, uint64_t now, bool other_region)
{
    struct shared_threads *threads = &shared->threads;
    uint64_t since = threads->serial_since ? threads->serial_since : shared->started,
             ticks = ticks_between(since, now);
    if (ticks >= LEAST_GAP || other_region) {
        threads->gaps[threads->gap_head % SERIAL_GAPS] = (struct gap){
            since, now,
            region.meter == &region.stand_in ? METERS : (uint32_t)(region.meter - shared->meters)};
        PUBLISH(threads->gap_head, threads->gap_head + 1);
    }
    PUBLISH(threads->serial_since, UINT64_MAX);
    PUBLISH(threads->serial_ticks, threads->serial_ticks + ticks);
}

static struct meter *region_meter(void)
{
    struct meter *meter = thread_meter("omp parallel", CONSTRUCT_REGION, region.address);
    return meter ? meter : &region.stand_in;
}

enum following team_begin(const void *address)
{
    struct shared *shared = probe_memory;
    uint32_t none = 0;
    if (!shared || atomic_load_explicit(&shared->teams, memory_order_relaxed) ||
        !atomic_compare_exchange_strong(&shared->teams, &none, 1))
        return FOLLOW_NOT;
    uint64_t finder = (uint64_t)probe_tid() << 32 | shared->unloads << 2 | shared->paused;
    bool other = address != region.address || finder != region.finder;
    if (other) {
        region.address = address;
        region.finder = finder;
        region.meter = region_meter();
        PUBLISH(shared->threads.master, probe_tid());
    }
    close_gap(shared, region.begin = ticks_now(), other);
    uint64_t *counts = region.meter->counts;
    if (counts[REGION_TO_SKIP]) {
        counts[REGION_TO_SKIP]--;
        return FOLLOW_OUTSIDE;
    }
    team.address = address;
    team.weight = 1 + counts[REGION_SKIPPED];
    team.tasking = false;
    team.timed = ++region.count;
    return FOLLOW_INSIDE;
}

/* What is neither work nor waiting here, the agent takes to be overhead. */
__attribute__((noinline)) static void join(struct meter *meter, uint64_t begin, uint64_t end,
                                           bool is_short)
{
    uint32_t size = team.size;
    const struct member *late = members;
    for (const struct member *member = members; member < members + size; member++)
        late = member->mark > late->mark ? member : late;
    team.weight = is_short ? team.weight : 1;
    for (struct member *member = members; member < members + size; member++) {
        uint64_t last = ticks_between(member->mark, late->mark);
        struct delay delay = team.tasking ? (struct delay){last, last}
                                          : delay_between(arrival_now(member), arrival_now(late));
        uint64_t before = meter->counts[THREAD_WAIT], wait = add_delay(meter, member, delay);
        uint64_t span = ticks_between(member->start > begin ? member->start : begin, member->mark);
        meter->counts[THREAD_WORK] +=
            team_weighted(ticks_between(member->idle, span)) +
            ticks_between(meter->counts[THREAD_WAIT] - before, team_weighted(wait));
        team_log_spell(meter, CONSTRUCT_REGION,
                       (struct stint){member == members ? begin : member->start, end, member->tid});
        team_log_spell(meter, CONSTRUCT_BARRIER, (struct stint){member->mark, end, member->tid});
        if (is_witness(member, late, region.count, size))
            log_delay(meter, member,
                      team.tasking ? (struct arrival){member->mark, member->mark, 0}
                                   : arrival_now(member),
                      late,
                      team.tasking ? (struct arrival){member->mark, late->mark, 0}
                                   : arrival_now(late));
    }
}

/* Skipping ends where it would miss a tenth of the site's time. */
static void pace(uint64_t *counts, bool is_short, uint64_t now)
{
    counts[REGION_CALM] = is_short && !team.tasking ? counts[REGION_CALM] + 1 : 0;
    if (is_short)
        counts[REGION_SKIPPED] = 0;
    if (counts[REGION_CALM] >= CALM_REGIONS && counts[REGION_UNSEEN] <= counts[REGION_TEAM] / 10)
        counts[REGION_TO_SKIP] = SKIPPED / 2 + hash_add(0, now) % SKIPPED;
}

void team_end(void)
{
    struct shared *shared = probe_memory;
    if (!shared)
        return;
    uint64_t now = ticks_now(), begin = region.begin, size = region.meter->counts[REGION_SIZE];
    if (RARELY(shared->counted_from > begin)) {
        begin = least(shared->counted_from, now);
        region.meter = region_meter();
        region.finder = 0;
    }
    uint64_t ticks = ticks_between(begin, now), *counts = region.meter->counts;
    bool is_short = ticks < CALM_TICKS, counted = region.meter != &region.stand_in;
    counts[THREAD_CALLS]++;
    counts[REGION_TEAM] += ticks * size;
    if (team.timed) {
        if (counted)
            join(region.meter, begin, now, is_short);
        pace(counts, is_short && !shared->timeline, now);
        team.timed = 0;
    } else if (is_short) {
        counts[REGION_SKIPPED]++;
    } else {
        counts[REGION_UNSEEN] += ticks * size;
        counts[REGION_TO_SKIP] = counts[REGION_CALM] = 0;
    }
    if (counted)
        meter_spend(region.meter, ticks);
    PUBLISH(shared->threads.serial_since, now);
    PUBLISH(shared->teams, 0);
}
