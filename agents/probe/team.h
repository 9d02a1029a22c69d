/* Follows the threads through the outermost parallel regions, whichever runtime runs them. Only one
 * team is followed at a time. */
#pragma once

#include "agents/probe/meters.h"
#include "agents/wire/ticks.h"

enum {
    LARGEST_TEAM = 1024,
    CALM_TICKS =
        1
        << 15, /* what is shorter, about 10 us, is the runtime's doing rather than the program's */
};

/* A thread's part in a region. Others read it only after a long wait, and at the region's end. */
struct member {
    _Alignas(64) uint64_t mark; /* when `state` last changed */
    uintptr_t state;            /* the count that its time goes to, or 0; plus STATE_WAITING */
    uint64_t idle;              /* waiting between tasks, since its last wait ended */
    uint64_t start, since;      /* of its part; of its work since the last barrier */
    uint64_t locked_out;        /* since then */
    _Atomic uint64_t queuing;   /* when it began to wait for a lock, or 0 */
    uint64_t excused,
        excused_until; /* waiting that an MPI call, or the lab, has taken upon itself */
    uint32_t barriers;
    int32_t tid;
    struct arrival {
        uint64_t since, at, locked_out;
    } arrivals[2];
};

enum { STATE_WAITING = 1 };

struct team {
    _Alignas(
        64) _Atomic uint64_t timed; /* the number of the region, if it is timed inside; else 0 */
    const void *address;
    uint64_t weight; /* the regions that it stands for */
    _Atomic uint32_t size;
    atomic_bool tasking;
};

struct membership {
    struct member *member;
    uint64_t region;
};

extern PRIVATE struct team team;
extern PRIVATE _Thread_local struct membership membership;

/* NULL unless this thread is in a region that is timed inside. */
HOT struct member *team_member(void)
{
    return membership.member &&
                   membership.region == atomic_load_explicit(&team.timed, memory_order_relaxed)
               ? membership.member
               : NULL;
}

/* A short time in a region that is timed speaks for the regions that were not. */
HOT uint64_t team_weighted(uint64_t ticks)
{
    return ticks < CALM_TICKS ? ticks * team.weight : ticks;
}

HOT uint64_t ticks_between(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

HOT struct meter *thread_meter(const char *call, enum construct construct, const void *address)
{
    return meter_find("ThreadSite", call, construct, address, 0);
}

/* The address that names the site of an outlined function. */
HOT const void *site_of_function(function *outlined)
{
    return (const char *)outlined + 1;
}

enum following { FOLLOW_NOT, FOLLOW_OUTSIDE, FOLLOW_INSIDE };

/* Around a region, by the thread that starts it. team_end is for one that is followed. */
enum following team_begin(const void *address);
void team_end(void);
/* A region that could not be followed has threads of its own. */
void team_note_other(void);

/* By each thread of a region that is followed inside. It leaves by waiting. */
void team_enter(unsigned index, unsigned size);

/* Gives the member's time from now on to another state, and returns the one before. */
uintptr_t member_switch(struct member *member, uintptr_t state);
/* Likewise, for the body of a task. */
uintptr_t member_start_task(struct member *member, const void *address);
/* Likewise, for making one. */
uintptr_t member_make_task(struct member *member, const void *address);

/* Around a wait for all the team, or only for tasks. `call` is a literal. */
void member_arrive(struct member *member, bool barrier);
void member_depart(struct member *member, bool barrier, const char *call, const void *address);

/* Leaves a wait for the agent, which looks for its cause. */
void team_log_wait(const struct meter *meter, struct stint late, struct stint waiting);

void team_log_spell(const struct meter *meter, enum construct construct, struct stint stint);

/* As struct services describes it. */
uint64_t team_idle_during(uint64_t enter, uint64_t leave);

/* The lab has held this thread so long, for which the others are not said to wait. */
void team_excuse(uint64_t ticks);

int32_t probe_tid(void);
