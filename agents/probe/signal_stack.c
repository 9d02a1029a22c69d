#include "agents/probe/signal_stack.h"

#include "agents/probe/hooks.h"
#include "agents/probe/kernel.h"
#include "agents/probe/own_stack.h"
#include "agents/probe/team.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/auxv.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

enum {
    AUX_FRAME_SIZE = 51, /* AT_MINSIGSTKSZ */
    HANDLER_ROOM = 2048, /* beside the frame, of which our handler takes a quarter */
    LAB_PATIENCE_MS = 1000,
};

static _Thread_local char *own;
static _Thread_local _Atomic int32_t *listed;
static pthread_key_t departure;
static bool has_departure;
static _Atomic int own_count; /* they cost mappings, of which a process has only so many */

/* Kernels before 5.14 do not tell. */
static size_t frame_size(void)
{
    int saved = errno;
    size_t size = getauxval(AUX_FRAME_SIZE);
    errno = saved;
#if defined(__x86_64__)
    unsigned unused, state = 0;
    if (!size && __get_cpuid_count(0xd, 0, &unused, &state, &unused, &unused))
        size = state + 1024;
#endif
    return size ? size : 5120;
}

/* One that lies among a function's variables may have been forgotten when that returned. */
static bool is_ample(const stack_t *stack)
{
    extern void *__libc_stack_end;
    uintptr_t start = (uintptr_t)stack->ss_sp, here = (uintptr_t)__builtin_frame_address(0),
              top = probe_tid() == getpid() ? (uintptr_t)__libc_stack_end : pthread_self();
    return stack->ss_size >= frame_size() + HANDLER_ROOM &&
           !(start + stack->ss_size + OWN_STACK_SIZE > here && start < top);
}

static void list_thread(void)
{
    struct shared *shared = probe_memory;
    if (!shared || (listed && *listed == probe_tid()))
        return;
    listed = NULL;
    for (size_t i = 0; i < SIGNALLED_THREADS && !listed; i++) {
        int32_t none = 0;
        if (!shared->lab.threads[i] &&
            atomic_compare_exchange_strong(&shared->lab.threads[i], &none, probe_tid()))
            listed = &shared->lab.threads[i];
    }
}

/* A forked child's entry is its parent's. */
static void unlist_thread(void)
{
    if (listed && *listed == kernel_tid())
        *listed = 0;
    listed = NULL;
}

static bool use_own(void)
{
    return own && KERNEL(sigaltstack, (&(stack_t){own, 0, OWN_STACK_SIZE}), NULL) == 0;
}

static void block_signal(uint64_t *before)
{
    uint64_t ours = 1ULL << (QUIET_SIGNAL - 1);
    KERNEL(rt_sigprocmask, SIG_BLOCK, &ours, before, sizeof ours);
}

/* A thread that exits from a handler is still on the stack, which then stays. */
static void depart(void *unused)
{
    (void)unused;
    block_signal(NULL);
    unlist_thread();
    stack_t present = {0};
    KERNEL(sigaltstack, NULL, &present);
    if (present.ss_sp == own && KERNEL(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0)
        return;
    own_stack_release(own);
    own = NULL;
    own_count--;
}

static char *take_stack(void)
{
    char *stack = own_count++ < SIGNALLED_THREADS ? own_stack_take() : NULL;
    if (!stack)
        own_count--;
    return stack;
}

static bool adopt(char *stack)
{
    own = stack;
    if (own && has_departure)
        pthread_setspecific(departure, own);
    stack_t present = {0};
    KERNEL(sigaltstack, NULL, &present);
    bool fit =
        present.ss_flags & SS_DISABLE ? use_own() : present.ss_sp == own || is_ample(&present);
    if (fit)
        list_thread();
    return fit;
}

bool signal_stack_prepare(void)
{
    has_departure = has_departure || pthread_key_create(&departure, depart) == 0;
    return adopt(own ? own : take_stack());
}

/* A signal that the lab has ordered for this thread may still come. */
static void withdraw(void)
{
    bool was_listed = listed;
    unlist_thread();
    probe_allow_timer(false);
    for (int i = 0; was_listed && i < LAB_PATIENCE_MS && probe_memory && probe_memory->lab.trapping;
         i++)
        poll(NULL, 0, 1);
}

WRAP(int, sigaltstack, (const stack_t *stack, stack_t *before))
{
    if (!own)
        return HIDDEN(sigaltstack)(stack, before);
    int saved = errno;
    if (stack && !(stack->ss_flags & SS_DISABLE) && !is_ample(stack))
        withdraw();
    errno = saved;
    uint64_t mask = 0;
    block_signal(&mask);
    int result = HIDDEN(sigaltstack)(stack, before);
    if (result == 0 && before && before->ss_sp == own)
        *before = (stack_t){.ss_flags = SS_DISABLE};
    if (stack && adopt(own))
        probe_allow_timer(true);
    KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return result;
}

/* It lies at the top of the new thread's alternate stack. */
struct birth {
    void *(*start)(void *);
    void *argument;
};

static void *begin_thread(void *context)
{
    struct birth birth = *(struct birth *)context;
    adopt((char *)((struct birth *)context + 1) - OWN_STACK_SIZE);
    return birth.start(birth.argument);
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument))
{
    char *stack =
        has_departure && probe_memory && probe_memory->lab.listening ? take_stack() : NULL;
    if (!stack)
        return HIDDEN(pthread_create)(thread, attributes, start, argument);
    struct birth *birth = (struct birth *)(stack + OWN_STACK_SIZE) - 1;
    *birth = (struct birth){start, argument};
    int failure = HIDDEN(pthread_create)(thread, attributes, begin_thread, birth);
    if (failure) {
        own_stack_release(stack);
        own_count--;
    }
    return failure;
}
