/* Stands in for GCC's OpenMP runtime, which has no interface for tools. */
#include "agents/probe/chunks.h"
#include "agents/probe/gomp_runtime.h"
#include "agents/probe/hooks.h"
#include "agents/probe/locks.h"

typedef void body(void *data);

#define REAL(name) ((__typeof__(name) *)runtime->functions[INDEX_##name])
#define ASK(runtime, name) ((int (*)(void))(runtime)->functions[INDEX_##name])()

/* Regions */

/* The runtime reads the data of some regions, so the function cannot travel with them. */
static struct {
    _Alignas(64) body *outlined;
    const struct runtime *runtime;
} running;

static const void *_Atomic after_body; /* where a tail call from a region's function returns to */

__attribute__((noinline)) static void call_body(body *outlined, void *data)
{
    outlined(data);
    __asm__ volatile("");
}

static void note_return(void *data)
{
    (void)data;
    after_body = CALLER;
}

static void run_member(void *data)
{
    if (RARELY(!after_body))
        call_body(note_return, NULL);
    runtime_for((const void *)running.outlined, INDEX_GOMP_parallel);
    team_enter((unsigned)ASK(running.runtime, omp_get_thread_num),
               (unsigned)ASK(running.runtime, omp_get_num_threads));
    call_body(running.outlined, data);
    struct member *member = team_member();
    if (member)
        member_arrive(member, false);
}

/* A region that is being started, or run. */
struct start {
    enum following following;
    body *outlined;
    struct member *member; /* of the region around it */
};

HOT struct start begin_region(const struct runtime *runtime, body *outlined, unsigned threads)
{
    struct start start = {FOLLOW_NOT, outlined, membership.member};
    if (RARELY(!runtime->followed))
        return start;
    membership.member = NULL;
    if (threads == 1)
        return start;
    start.following = team_begin(site_of_function((function *)outlined));
    if (start.following == FOLLOW_INSIDE) {
        running.outlined = outlined;
        running.runtime = runtime;
        start.outlined = run_member;
    } else if (start.following == FOLLOW_NOT &&
               ASK(runtime, omp_get_active_level) < ASK(runtime, omp_get_max_active_levels)) {
        team_note_other();
    }
    return start;
}

HOT void end_region(const struct start *start)
{
    if (start->following != FOLLOW_NOT)
        team_end();
    else
        membership.member = start->member;
}

/* Waits */

struct wait {
    struct member *member;
    bool barrier;
    const char *call;
    const void *address;
};

HOT struct wait begin_wait(bool barrier, const char *call, const void *address)
{
    struct wait wait = {team_member(), barrier, call, address == after_body ? NULL : address};
    if (wait.member)
        member_arrive(wait.member, barrier);
    return wait;
}

HOT void end_wait(const struct wait *wait)
{
    if (wait->member)
        member_depart(wait->member, wait->barrier, wait->call, wait->address);
}

/* Tasks. The runtime copies their data, so each function gets a stand-in that knows it. */

enum { STAND_INS = 512 };

static body *_Atomic task_bodies[STAND_INS];

static void run_task(size_t index, void *data)
{
    body *outlined = task_bodies[index];
    struct member *member = team_member();
    uintptr_t state =
        member ? member_start_task(member, site_of_function((function *)outlined)) : 0;
    runtime_for((const void *)outlined, INDEX_GOMP_task);
    call_body(outlined, data);
    if (member)
        member_switch(member, state);
}

// clang-format off
#define TIMES_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define TIMES_64(X, n) TIMES_8(X, n##0) TIMES_8(X, n##1) TIMES_8(X, n##2) TIMES_8(X, n##3) \
                       TIMES_8(X, n##4) TIMES_8(X, n##5) TIMES_8(X, n##6) TIMES_8(X, n##7)
#define EACH_OCTAL(X) TIMES_64(X, 00) TIMES_64(X, 01) TIMES_64(X, 02) TIMES_64(X, 03) \
                      TIMES_64(X, 04) TIMES_64(X, 05) TIMES_64(X, 06) TIMES_64(X, 07)
#define STAND_IN(n) static void run_task_##n(void *data) { run_task(n, data); }
#define ITS_NAME(n) run_task_##n,
EACH_OCTAL(STAND_IN)
static body *const stand_ins[STAND_INS] = {EACH_OCTAL(ITS_NAME)};
// clang-format on

/* NULL if all are taken. */
static body *stand_in_for(body *outlined)
{
    size_t first = hash_add(0, (uint64_t)outlined);
    for (size_t i = first; i < first + STAND_INS; i++) {
        body *known = task_bodies[i % STAND_INS];
        if (known == outlined || (!known && (atomic_compare_exchange_strong(
                                                 &task_bodies[i % STAND_INS], &known, outlined) ||
                                             known == outlined)))
            return stand_ins[i % STAND_INS];
    }
    return NULL;
}

/* The wrappers */

#define SPREAD(...) __VA_ARGS__
#define AT_END(function) __attribute__((cleanup(function), unused))

// NOLINTBEGIN(bugprone-macro-parentheses): types, and parameters with their own
#define DEFINE(type, name, parameters)                                                             \
    EXPORT type name parameters;                                                                   \
    type name parameters

#define ASKED(name)

#define REGION(type, name, parameters, arguments)                                                  \
    DEFINE(type, name, (body * outlined, void *data, unsigned threads, SPREAD parameters))         \
    {                                                                                              \
        const struct runtime *runtime = runtime_for((const void *)outlined, INDEX_##name);         \
        AT_END(end_region) struct start start = begin_region(runtime, outlined, threads);          \
        return REAL(name)(start.outlined, data, threads, SPREAD arguments);                        \
    }

#define WAIT(type, name, barrier, call)                                                            \
    DEFINE(type, name, (void))                                                                     \
    {                                                                                              \
        const struct runtime *runtime = runtime_for(CALLER, INDEX_##name);                         \
        if (!runtime->followed)                                                                    \
            return REAL(name)();                                                                   \
        AT_END(end_wait) struct wait wait = begin_wait(barrier, call, CALLER);                     \
        return REAL(name)();                                                                       \
    }

#define LOCK(name, call, parameters, arguments, lock)                                              \
    DEFINE(void, name, parameters)                                                                 \
    {                                                                                              \
        const struct runtime *runtime = runtime_for(CALLER, INDEX_##name);                         \
        if (!runtime->followed)                                                                    \
            return REAL(name) arguments;                                                           \
        struct attempt attempt = lock_wanted(call, CALLER);                                        \
        REAL(name) arguments;                                                                      \
        lock_taken(attempt, lock, 0);                                                              \
    }

#define CHUNK(name)                                                                                \
    DEFINE(bool, name, (void *first, void *last))                                                  \
    {                                                                                              \
        const struct runtime *runtime = runtime_for(CALLER, INDEX_##name);                         \
        if (chunk_is_skipped())                                                                    \
            return REAL(name)(first, last);                                                        \
        uint64_t enter = ticks_now();                                                              \
        bool found = REAL(name)(first, last);                                                      \
        chunk_timed(CALLER, enter);                                                                \
        return found;                                                                              \
    }

/* Each has at most eleven words of arguments, more with each version of GCC. */
#define TASK(name, waits)                                                                          \
    DEFINE(void, name,                                                                             \
           (body * outlined, long a, long b, long c, long d, long e, long f, long g, long h,       \
            long i, long j))                                                                       \
    {                                                                                              \
        const struct runtime *runtime = runtime_for((const void *)outlined, INDEX_##name);         \
        const void *site = site_of_function((function *)outlined);                                 \
        struct member *member = runtime->followed ? team_member() : NULL;                          \
        body *stand_in = member ? stand_in_for(outlined) : NULL;                                   \
        if (!stand_in) {                                                                           \
            if (member)                                                                            \
                team_note_other();                                                                 \
            return REAL(name)(outlined, a, b, c, d, e, f, g, h, i, j);                             \
        }                                                                                          \
        uintptr_t state = member_make_task(member, site);                                          \
        if (waits)                                                                                 \
            member_arrive(member, false);                                                          \
        REAL(name)(stand_in, a, b, c, d, e, f, g, h, i, j);                                        \
        if (waits)                                                                                 \
            member_depart(member, false, "omp taskloop", site);                                    \
        member_switch(member, state);                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

#include "agents/probe/gomp.def"
