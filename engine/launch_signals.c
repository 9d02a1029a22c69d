#include "engine/launch_signals.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "engine/launch_witness.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BATCH = 256 };

static bool held;
static sigset_t callers_mask;
static struct sigaction callers_child_action;

struct forwarder {
    int pid;
    int signals; /* a signalfd */
    int ended;   /* an eventfd, which ends the thread and which the thread sets as it ends */
    pthread_t thread;
    struct witness *witness;
    int suspension;       /* the signal that has asked for one, until SIGCONT */
    bool sent_suspension; /* so the command needs our SIGCONT, even if it has had the group's */
    bool signalled, asked_to_stop;
    bool maybe_asked; /* by a signal that it inherited as ignored, but may have taken up */
};

/* An ignored SIGCHLD would make the kernel discard the exit status. */
void signals_hold(void)
{
    if (held)
        return;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &callers_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &callers_child_action);
    held = true;
}

void signals_release(void)
{
    if (!held)
        return;
    sigaction(SIGCHLD, &callers_child_action, NULL);
    sigprocmask(SIG_SETMASK, &callers_mask, NULL);
    held = false;
}

static bool is_pending(int number)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, number);
}

static bool suspends(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* Lets the signal do to this process what it would without the mask. */
static void suffer(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &one, NULL);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
}

/* About our own children, writes and limits. */
static bool is_our_own(const struct signalfd_siginfo *info)
{
    return (info->ssi_signo == SIGCHLD && info->ssi_code > 0) || (int)info->ssi_pid == getpid() ||
           (info->ssi_signo == SIGXCPU && info->ssi_code == SI_KERNEL);
}

/* Without a witness, only the terminal's signals are known to go to the whole group. */
static bool command_got(struct forwarder *forwarder, const struct signalfd_siginfo *info,
                        double moment)
{
    int seen = forwarder->witness ? witness_saw(forwarder->witness, (int)info->ssi_signo,
                                                (int)info->ssi_pid, moment)
                                  : -1;
    bool to_group = seen < 0 ? info->ssi_code == SI_KERNEL : seen;
    return to_group && getpgid(forwarder->pid) == getpgrp();
}

static void note_request(struct forwarder *forwarder, int number)
{
    forwarder->signalled |= !suspends(number) && number != SIGCONT && number != SIGWINCH;
    if (number != SIGTERM && number != SIGINT && number != SIGHUP && number != SIGQUIT)
        return;
    struct sigaction action;
    sigaction(number, NULL, &action);
    if (action.sa_handler == SIG_IGN)
        forwarder->maybe_asked = true;
    else
        forwarder->asked_to_stop = true;
}

/* SIGCONT and the signals that suspend discard each other while they are pending, also in the
 * witness. One that the other has overtaken is therefore not passed on. */
static void pass_on(struct forwarder *forwarder, const struct signalfd_siginfo *info, double moment)
{
    int number = (int)info->ssi_signo;
    bool owed = !command_got(forwarder, info, moment);
    if (suspends(number)) {
        owed &= !is_pending(SIGCONT);
        forwarder->suspension = number;
        forwarder->sent_suspension |= owed;
    } else if (number == SIGCONT) {
        owed = (owed || forwarder->sent_suspension) && !is_pending(SIGTSTP) &&
               !is_pending(SIGTTIN) && !is_pending(SIGTTOU);
        forwarder->suspension = 0;
        forwarder->sent_suspension &= !owed;
    }
    if (owed && info->ssi_code == SI_QUEUE)
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the sender's value, which is never followed
        sigqueue(forwarder->pid, number, (union sigval){.sival_ptr = (void *)info->ssi_ptr});
    else if (owed)
        kill(forwarder->pid, number);
    if (number == SIGWINCH) /* for the live view */
        suffer(number);
    note_request(forwarder, number);
}

/* The child stays as it is, so that its pid cannot become another's. */
static bool child_is(const struct forwarder *forwarder, int state)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)forwarder->pid, &info, state | WNOHANG | WNOWAIT) == 0 &&
           info.si_pid;
}

/* A shell sees the job as suspended only if we are, so we follow the command. */
static void *forward(void *context)
{
    struct forwarder *forwarder = context;
    struct pollfd events[] = {{forwarder->signals, POLLIN, 0}, {forwarder->ended, POLLIN, 0}};
    while (!events[1].revents && !child_is(forwarder, WEXITED)) {
        poll(events, COUNT_OF(events), -1);
        struct signalfd_siginfo batch[BATCH];
        ssize_t size = read(forwarder->signals, batch, sizeof batch);
        double moment = clock_now();
        for (ssize_t i = 0; i < size / (ssize_t)sizeof *batch; i++)
            if (!is_our_own(&batch[i]))
                pass_on(forwarder, &batch[i], moment);
        if (forwarder->suspension && child_is(forwarder, WSTOPPED) && !is_pending(SIGCONT)) {
            suffer(forwarder->suspension);
            forwarder->suspension = 0;
        }
    }
    eventfd_write(forwarder->ended, 1);
    return NULL;
}

static void release(struct forwarder *forwarder)
{
    witness_destroy(forwarder->witness);
    close(forwarder->signals);
    close(forwarder->ended);
    free(forwarder);
}

struct forwarder *forwarder_create(int pid)
{
    sigset_t all;
    sigfillset(&all);
    struct forwarder *forwarder = xcalloc(1, sizeof *forwarder);
    *forwarder = (struct forwarder){.pid = pid,
                                    .signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK),
                                    .ended = eventfd(0, EFD_CLOEXEC),
                                    .witness = witness_create()};
    if (forwarder->signals >= 0 && forwarder->ended >= 0 &&
        (errno = pthread_create(&forwarder->thread, NULL, forward, forwarder)) == 0)
        return forwarder;
    release(forwarder);
    return NULL;
}

int forwarder_descriptor(const struct forwarder *forwarder)
{
    return forwarder->ended;
}

static double seconds_in(struct timeval time)
{
    return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

bool forwarder_has_ended(const struct forwarder *forwarder)
{
    return poll(&(struct pollfd){forwarder->ended, POLLIN, 0}, 1, 0) > 0;
}

struct launch_end forwarder_finish(struct forwarder *forwarder)
{
    eventfd_write(forwarder->ended, 1);
    pthread_join(forwarder->thread, NULL);
    int status = 0;
    struct rusage usage = {0};
    wait4(forwarder->pid, &status, WNOHANG, &usage);
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    struct launch_end end = {
        .exit_status = number ? 128 + number : WEXITSTATUS(status),
        .signal = number,
        .stopped = forwarder->asked_to_stop || (forwarder->maybe_asked && status != 0),
        .signalled = forwarder->signalled,
        .cpu_seconds = seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime),
    };
    release(forwarder);
    return end;
}
