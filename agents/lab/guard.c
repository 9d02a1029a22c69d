#include "agents/lab/guard.h"

#include "base/vec.h"

#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum { STACK_SIZE = 256 << 10 };

static _Thread_local struct guard {
    sigjmp_buf escape;
    fault_handler *handler;
    void *context;
    volatile bool armed;
} guard;

/* Faults interrupt only the copies, so their handlers may call anything. */
static void take(int signal, siginfo_t *info, void *machine)
{
    if (!guard.armed && signal == SIGALRM)
        return;
    if (!guard.armed)
        _exit(1);
    enum ending ending = signal == SIGALRM ? ENDING_TIMED_OUT
                         : signal == SIGSEGV && guard.handler
                             ? guard.handler(guard.context, (uint64_t)info->si_addr, machine)
                             : ENDING_FAULTED;
    if (ending == ENDING_RETURNED)
        return;
    guard.armed = false;
    siglongjmp(guard.escape, (int)ending);
}

void guard_prepare(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGALRM};
    static _Thread_local char stack[STACK_SIZE];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_sigaction = take,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigaddset(&action.sa_mask, SIGALRM);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &action, NULL);
    sigset_t blocked;
    sigemptyset(&blocked);
    if (syscall(SYS_gettid) != getpid())
        sigaddset(&blocked, SIGALRM);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

static void set_alarm(double seconds)
{
    struct timeval wait = {(time_t)seconds, (suseconds_t)(fmod(seconds, 1) * 1e6)};
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = wait}, NULL);
}

enum ending guard_run(void (*work)(void *), fault_handler *handler, void *context, double seconds)
{
    guard.handler = handler;
    guard.context = context;
    int ending = sigsetjmp(guard.escape, 1);
    if (!ending) {
        guard.armed = true;
        if (seconds != 0)
            set_alarm(fmax(seconds, 1e-4));
        work(context);
        guard.armed = false;
    }
    if (seconds != 0)
        set_alarm(0);
    return (enum ending)ending;
}
