/* Follows LLVM's and Intel's OpenMP runtime through OMPT. GCC ships no omp-tools.h, so the few
 * types and numbers that are needed stand here, as OpenMP 5.1 fixes them. */
#include "agents/probe/chunks.h"
#include "agents/probe/hooks.h"
#include "agents/probe/libraries.h"
#include "agents/probe/locks.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef uint64_t ompt_data;

enum {
    ON_PARALLEL_BEGIN = 3,
    ON_PARALLEL_END = 4,
    ON_TASK_CREATE = 5,
    ON_TASK_SCHEDULE = 6,
    ON_IMPLICIT_TASK = 7,
    ON_SYNC_WAIT = 16,
    ON_MUTEX_ACQUIRE = 26,
    ON_MUTEX_ACQUIRED = 27
};
enum { SCOPE_BEGIN = 1 };
enum { SYNC_TASKWAIT = 5, SYNC_TASKGROUP = 6, SYNC_REDUCTION = 7, SYNC_PARALLEL = 9 };
enum { TASK_INITIAL = 1, TASK_EXPLICIT = 4, PARALLEL_LEAGUE = 0x40000000 };
enum {
    MUTEX_LOCK = 1,
    MUTEX_NEST_LOCK = 3,
    MUTEX_CRITICAL = 5,
    MUTEX_ATOMIC = 6,
    MUTEX_ORDERED = 7
};

/* A task's data is its thread's state, or before it has run its site with this bit. */
static const uint64_t NEW_TASK = 1ULL << 63;

/* A region's data is how it is followed and, shifted by this, the member that has started it. */
enum { FOLLOWING_BITS = 2, OF_HELPERS = FOLLOW_INSIDE + 1 };

/* The outlined function of the region or the task that the thread is about to start. A return
 * address would be wrong after a tail call. */
PRIVATE _Thread_local function *sounder_outlined;
static _Thread_local function *next_task;

static const struct link_map *runtime_library;

/* For deferred target tasks, LLVM starts a thread that forks a team of hidden helpers and stays in
 * it until the program ends. The runtime's other regions of its own lie within one of the
 * program's. */
static _Thread_local bool has_been_in_region;

static bool is_for_helpers(const void *site)
{
    bool first = !has_been_in_region;
    has_been_in_region = true;
    return first && site && library_at(site) == runtime_library;
}

static void on_parallel_begin(ompt_data *task, const void *frame, ompt_data *region,
                              unsigned threads, int flags, const void *caller)
{
    (void)task, (void)frame;
    const void *site = sounder_outlined ? site_of_function(sounder_outlined) : caller;
    sounder_outlined = NULL;
    bool helpers = is_for_helpers(site);
    unsigned following = threads == 1 || flags & PARALLEL_LEAGUE ? FOLLOW_NOT
                         : helpers                               ? OF_HELPERS
                                                                 : team_begin(site);
    *region = (uint64_t)membership.member << FOLLOWING_BITS | following;
    membership.member = NULL;
}

static unsigned following_of(const ompt_data *region)
{
    return region ? *region % (1 << FOLLOWING_BITS) : FOLLOW_NOT;
}

static void on_parallel_end(ompt_data *region, ompt_data *task, int flags, const void *caller)
{
    (void)task, (void)flags, (void)caller;
    if (following_of(region) != FOLLOW_NOT && following_of(region) != OF_HELPERS)
        team_end();
    else
        membership.member = (struct member *)(*region >> FOLLOWING_BITS);
}

static void on_implicit_task(int scope, ompt_data *region, ompt_data *task, unsigned size,
                             unsigned index, int flags)
{
    (void)task;
    if (scope != SCOPE_BEGIN || flags & TASK_INITIAL)
        return;
    has_been_in_region = true;
    if (following_of(region) == FOLLOW_INSIDE)
        team_enter(index, size);
    else if (following_of(region) == FOLLOW_NOT && size > 1)
        team_note_other();
}

/* After a tail call the runtime gives an address of its own, or of ours; then the region's stands
 * in. */
static const void *site_of_caller(const void *caller)
{
    static _Thread_local const void *good;
    if (caller == good && caller)
        return caller;
    const struct link_map *library = library_at(caller);
    if (!library || library == runtime_library || library == library_at(&runtime_library))
        return team.address;
    return good = caller;
}

/* The end of a region's last barrier has no region, and a worker hears of it only at the next. */
static void on_sync_wait(int kind, int scope, ompt_data *region, ompt_data *task,
                         const void *caller)
{
    (void)task;
    struct member *member = team_member();
    bool barrier = kind != SYNC_TASKWAIT && kind != SYNC_TASKGROUP;
    if (!member || kind == SYNC_REDUCTION)
        return;
    if (scope == SCOPE_BEGIN)
        member_arrive(member, barrier);
    else if (region && kind != SYNC_PARALLEL)
        member_depart(member, barrier,
                      barrier                 ? "omp barrier"
                      : kind == SYNC_TASKWAIT ? "omp taskwait"
                                              : "omp taskgroup",
                      site_of_caller(caller));
}

static void on_task_create(ompt_data *parent, const void *frame, ompt_data *task, int flags,
                           int depends, const void *caller)
{
    (void)parent, (void)frame, (void)depends;
    if (flags & TASK_EXPLICIT)
        *task = NEW_TASK | (uint64_t)(next_task ? site_of_function(next_task) : caller);
}

static void on_task_schedule(ompt_data *prior, int status, ompt_data *next)
{
    (void)status;
    struct member *member = team_member();
    if (member && prior && next)
        *prior = *next & NEW_TASK ? member_start_task(member, (const void *)(*next & ~NEW_TASK))
                                  : member_switch(member, *next);
}

static _Thread_local struct attempt attempt;

static void on_mutex_acquire(int kind, unsigned hint, unsigned manner, uint64_t lock,
                             const void *caller)
{
    static const char *const calls[] = {[MUTEX_LOCK] = "omp_set_lock",
                                        [MUTEX_NEST_LOCK] = "omp_set_nest_lock",
                                        [MUTEX_CRITICAL] = "omp critical",
                                        [MUTEX_ATOMIC] = "omp atomic",
                                        [MUTEX_ORDERED] = "omp ordered"};
    (void)hint, (void)manner, (void)lock;
    attempt = kind > 0 && kind <= MUTEX_ORDERED && calls[kind]
                  ? lock_wanted(calls[kind], site_of_caller(caller))
                  : (struct attempt){0};
}

static void on_mutex_acquired(int kind, uint64_t lock, const void *caller)
{
    (void)kind, (void)caller;
    lock_taken(attempt, (const void *)lock, 0);
    attempt.meter = NULL;
}

static int initialise(function *(*look_up)(const char *name), int device, ompt_data *data)
{
    (void)device, (void)data;
    int (*set)(int, function *) = (int (*)(int, function *))look_up("ompt_set_callback");
    if (!set)
        return 0;
    runtime_library = library_at((const void *)look_up);
    set(ON_PARALLEL_BEGIN, (function *)on_parallel_begin);
    set(ON_PARALLEL_END, (function *)on_parallel_end);
    set(ON_IMPLICIT_TASK, (function *)on_implicit_task);
    set(ON_SYNC_WAIT, (function *)on_sync_wait);
    set(ON_TASK_CREATE, (function *)on_task_create);
    set(ON_TASK_SCHEDULE, (function *)on_task_schedule);
    set(ON_MUTEX_ACQUIRE, (function *)on_mutex_acquire);
    set(ON_MUTEX_ACQUIRED, (function *)on_mutex_acquired);
    return 1;
}

static void finalise(ompt_data *data)
{
    (void)data;
}

struct tool {
    __typeof__(initialise) *initialise;
    __typeof__(finalise) *finalise;
    ompt_data data;
};

/* A runtime takes one tool, and the user's comes first. */
EXPORT struct tool *ompt_start_tool(unsigned version, const char *runtime);
struct tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct tool ours = {initialise, finalise, 0};
    __typeof__(ompt_start_tool) *next = (__typeof__(next))dlsym(RTLD_NEXT, "ompt_start_tool");
    struct tool *theirs = next ? next(version, runtime) : NULL;
    const char *named = getenv("OMP_TOOL_LIBRARIES");
    dlerror();
    return theirs || (named && *named) || !probe_shared() ? theirs : &ours;
}

/* What OMPT does not tell */

/* It takes any number of arguments, of which the third is the function. */
extern PRIVATE function sounder_note_fork;
HOOK(__kmpc_fork_call, sounder_note_fork);
_Static_assert(offsetof(struct hook, next) == 32, "as sounder_note_fork has it");
#if defined(__x86_64__)
__asm__(".pushsection .text\n .globl sounder_note_fork\n .hidden sounder_note_fork\n"
        "sounder_note_fork: .cfi_startproc\n endbr64\n"
        "mov sounder_outlined@gottpoff(%rip), %r11\n mov %rdx, %fs:(%r11)\n"
        "jmp *hook___kmpc_fork_call+32(%rip)\n .cfi_endproc\n .popsection\n");
#else
__asm__(".pushsection .text\n .balign 4\n .globl sounder_note_fork\n .hidden sounder_note_fork\n"
        "sounder_note_fork: .cfi_startproc\n mrs x16, tpidr_el0\n"
        "adrp x17, :gottprel:sounder_outlined\n ldr x17, [x17, :gottprel_lo12:sounder_outlined]\n"
        "str x2, [x16, x17]\n adrp x16, hook___kmpc_fork_call+32\n"
        "ldr x16, [x16, :lo12:hook___kmpc_fork_call+32]\n br x16\n .cfi_endproc\n .popsection\n");
#endif

WRAP(void *, __kmpc_omp_task_alloc,
     (void *where, int thread, int flags, size_t size, size_t shared, function *outlined))
{
    struct member *member = team_member();
    uintptr_t state = member ? member_make_task(member, site_of_function(outlined)) : 0;
    void *task = HIDDEN(__kmpc_omp_task_alloc)(where, thread, flags, size, shared, outlined);
    next_task = outlined;
    if (member)
        member_switch(member, state);
    return task;
}

WRAP(int, __kmpc_omp_task, (void *where, int thread, void *task))
{
    struct member *member = next_task ? team_member() : NULL;
    uintptr_t state = member ? member_make_task(member, site_of_function(next_task)) : 0;
    int result = HIDDEN(__kmpc_omp_task)(where, thread, task);
    if (member)
        member_switch(member, state);
    return result;
}

#define DISPATCH(name)                                                                             \
    WRAP(int, name, (void *where, int thread, void *final, void *first, void *last, void *stride)) \
    {                                                                                              \
        if (chunk_is_skipped())                                                                    \
            return HIDDEN(name)(where, thread, final, first, last, stride);                        \
        uint64_t enter = ticks_now();                                                              \
        int found = HIDDEN(name)(where, thread, final, first, last, stride);                       \
        chunk_timed(CALLER, enter);                                                                \
        return found;                                                                              \
    }

DISPATCH(__kmpc_dispatch_next_4)
DISPATCH(__kmpc_dispatch_next_4u)
DISPATCH(__kmpc_dispatch_next_8)
DISPATCH(__kmpc_dispatch_next_8u)
