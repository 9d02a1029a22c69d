/* The one signal that the probe takes, for its timer and for the lab, unless the program wants it.
 */
#include "agents/probe/hooks.h"
#include "agents/probe/signal_stack.h"
#include "agents/probe/team.h"

#include <errno.h>
#include <ucontext.h>

#if defined(__x86_64__)
static void copy_registers(const mcontext_t *machine, struct capture *capture)
{
    static const int order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15};
    for (size_t i = 0; i < sizeof order / sizeof *order; i++)
        capture->registers[i] = (uint64_t)machine->gregs[order[i]];
    capture->pc = (uint64_t)machine->gregs[REG_RIP];
    capture->flags = (uint64_t)machine->gregs[REG_EFL];
    __asm__("mov %%fs:0, %0" : "=r"(capture->thread_pointer));
    /* The kernel describes the extended state in the last 48 bytes of the legacy one. */
    const struct _fpx_sw_bytes *extent =
        (const void *)((const char *)(machine->fpregs + 1) - sizeof *extent);
    size_t size =
        extent->magic1 == FP_XSTATE_MAGIC1 ? extent->xstate_size : sizeof *machine->fpregs;
    memcpy(capture->vectors, machine->fpregs, size < XSAVE_SIZE ? size : XSAVE_SIZE);
}

static void hold(struct shared *shared, const mcontext_t *machine)
{
    struct shared_lab *lab = &shared->lab;
    uint64_t pc = (uint64_t)machine->gregs[REG_RIP];
    if (!lab->holding || pc < lab->low || pc >= lab->high)
        return;
    uint32_t index = lab->arrived++;
    if (index >= CAPTURES)
        return;
    if (!index) {
        lab->held_until = UINT64_MAX;
        lab->held_from = ticks_now();
        lab->held_at = shared->head;
    }
    copy_registers(machine, &lab->captures[index]);
    lab->captured |= 1U << index;
    capture_wake(&lab->captured);
    capture_await(&lab->holding, 1, lab->patience);
    lab->held_until = ticks_now();
    team_excuse(ticks_between(lab->held_from, lab->held_until));
}
#else
static void hold(struct shared *shared, const mcontext_t *machine)
{
    (void)shared;
    (void)machine;
}
#endif

static void take(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    int saved = errno;
    const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    if (info->si_code == SI_TIMER)
        probe_take_sample(info, machine);
    else if (probe_memory)
        hold(probe_memory, machine);
    errno = saved;
}

static void notice_handler(int number)
{
    if (number == QUIET_SIGNAL && probe_memory)
        probe_memory->lab.listening = false;
}

static atomic_bool taken;
static atomic_bool shielded[NSIG]; /* we have added our signal to the handler's mask */

/* An alternate stack of the program's has room for our frame only while it is idle. */
static bool shield(int number, struct sigaction *action)
{
    return number != QUIET_SIGNAL && action->sa_flags & SA_ONSTACK &&
           !sigismember(&action->sa_mask, QUIET_SIGNAL) &&
           sigaddset(&action->sa_mask, QUIET_SIGNAL) == 0;
}

static int set_action(int number, const struct sigaction *action, struct sigaction *before);

WRAP(int, sigaction, (int number, const struct sigaction *action, struct sigaction *before))
{
    if (action)
        notice_handler(number);
    if (!taken || number <= 0 || number >= NSIG)
        return HIDDEN(sigaction)(number, action, before);
    bool was_shielded = shielded[number];
    int result = set_action(number, action, before);
    if (result == 0 && before && before->sa_sigaction == take)
        *before = (struct sigaction){.sa_handler = SIG_DFL};
    else if (result == 0 && before && was_shielded && before->sa_flags & SA_ONSTACK)
        sigdelset(&before->sa_mask, QUIET_SIGNAL);
    return result;
}

static int set_action(int number, const struct sigaction *action, struct sigaction *before)
{
    if (!action)
        return HIDDEN(sigaction)(number, NULL, before);
    struct sigaction copy = *action;
    shielded[number] = shield(number, &copy);
    return HIDDEN(sigaction)(number, &copy, before);
}

WRAP(sighandler_t, signal, (int number, sighandler_t handler))
{
    notice_handler(number);
    sighandler_t before = HIDDEN(signal)(number, handler);
    return (function *)before == (function *)take ? SIG_DFL : before;
}

/* This is signal() in a program that is compiled as strict C. */
WRAP(sighandler_t, __sysv_signal, (int number, sighandler_t handler))
{
    notice_handler(number);
    sighandler_t before = HIDDEN(__sysv_signal)(number, handler);
    return (function *)before == (function *)take ? SIG_DFL : before;
}

/* The program's handlers wait while ours runs, or they would find themselves on its stack. */
bool probe_take_signal(void)
{
    struct sigaction action;
    if (HIDDEN(sigaction)(QUIET_SIGNAL, NULL, &action) != 0 ||
        (action.sa_handler != SIG_DFL && action.sa_sigaction != take))
        return false;
    action =
        (struct sigaction){.sa_sigaction = take, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    if (HIDDEN(sigaction)(QUIET_SIGNAL, &action, NULL) != 0)
        return false;
    bool first = !atomic_exchange(&taken, true);
    for (int number = 1; first && number < NSIG; number++)
        if (HIDDEN(sigaction)(number, NULL, &action) == 0 && action.sa_flags & SA_ONSTACK)
            set_action(number, &action, NULL);
    probe_allow_timer(signal_stack_prepare());
    return true;
}
