/* Samples where perf events are forbidden. A timer on the thread's CPU time fires only while the
 * thread runs, so it cuts no sleep short. */
#include "agents/probe/kernel.h"
#include "agents/probe/probe.h"
#include "agents/wire/ticks.h"

#include <pthread.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

static struct shared *shared;
static uintptr_t stack_low, stack_high;
static int timer;       /* the kernel's number, as older C libraries keep their timers in librt */
static int32_t sampled; /* the thread, once it has its timer */
static bool allowed;
static uint64_t previous; /* the thread's CPU time at the last sample */

static uint64_t cpu_time(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static void read_registers(const mcontext_t *machine, struct timer_sample *sample)
{
#if defined(__x86_64__)
    sample->pc = (uint64_t)machine->gregs[REG_RIP];
    sample->sp = (uint64_t)machine->gregs[REG_RSP];
    sample->fp = (uint64_t)machine->gregs[REG_RBP];
    sample->faulting = machine->gregs[REG_EFL] & RESUME_FLAG;
#else
    sample->pc = machine->pc;
    sample->sp = machine->sp;
    sample->fp = machine->regs[29];
    sample->link = machine->regs[30];
#endif
}

/* The timer is set for one shot at a time: if the program takes the signal over, it gets at most
 * one of ours, and the agent can change the rate or end the sampling. */
static void wind_up(void)
{
    struct itimerspec shot = {.it_value.tv_nsec = allowed ? shared->timer_period : 0};
    KERNEL(timer_settime, timer, 0, &shot, NULL);
}

void probe_allow_timer(bool allow)
{
    if (sampled != kernel_tid() || allow == allowed)
        return;
    allowed = allow;
    previous = cpu_time();
    wind_up();
}

void probe_take_sample(const siginfo_t *info, const mcontext_t *machine)
{
    if (info->si_value.sival_ptr != &timer)
        return;
    uint64_t head = shared->timer_head, now = cpu_time();
    struct timer_sample *sample = &shared->timer_samples[head % TIMER_SAMPLES];
    read_registers(machine, sample);
    sample->time = ticks_now();
    sample->nanoseconds = now - previous;
    previous = now;
    /* The end of a coroutine's stack is not known, so none of it is copied. */
    size_t size = sample->sp >= stack_low && sample->sp < stack_high ? stack_high - sample->sp : 0;
    sample->stack_size = size < TIMER_STACK ? size : TIMER_STACK;
    memcpy(sample->stack, (const void *)sample->sp, sample->stack_size);
    shared->timer_head = head + 1;
    wind_up();
}

void probe_start_timer(struct shared *memory)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *low = NULL;
        size_t size = 0;
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
        stack_low = (uintptr_t)low;
        stack_high = stack_low + size;
    }
    shared = memory;
    allowed = false;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = QUIET_SIGNAL,
                             .sigev_value.sival_ptr = &timer};
    event._sigev_un._tid = kernel_tid();
    if (KERNEL(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return;
    sampled = kernel_tid();
    probe_take_signal();
}
