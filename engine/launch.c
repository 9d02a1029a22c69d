#include "engine/launch.h"

#include "base/alloc.h"
#include "engine/launch_environment.h"
#include "engine/launch_witness.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUR_FAILURE = 125, NOT_RUNNABLE = 126, NOT_FOUND = 127 };

static const int PASSED_ON[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

struct launch {
    int pid;
    int signals; /* a signalfd */
    struct witness *witness;
    sigset_t callers_mask;
    struct sigaction callers_child_action;
    bool asked_to_stop;
    bool maybe_asked; /* by a signal that it inherited as ignored, but may have taken up */
    bool ended;
    struct launch_end end;
};

/* An ignored SIGCHLD would make the kernel discard the exit status. */
static void take_signals(struct launch *launch)
{
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(PASSED_ON); i++)
        sigaddset(&taken, PASSED_ON[i]);
    sigprocmask(SIG_BLOCK, &taken, &launch->callers_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &launch->callers_child_action);
    launch->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void give_signals_back(const struct launch *launch)
{
    sigaction(SIGCHLD, &launch->callers_child_action, NULL);
    sigprocmask(SIG_SETMASK, &launch->callers_mask, NULL);
}

static bool next_signal(const struct launch *launch, struct signalfd_siginfo *info)
{
    return read(launch->signals, info, sizeof *info) == sizeof *info;
}

static void redirect(int descriptor, const char *folder, const char *name)
{
    char *path = xprintf("%s/%s", folder, name);
    dup2(open(path, (descriptor ? O_WRONLY | O_CREAT | O_APPEND : O_RDONLY) | O_CLOEXEC, 0600),
         descriptor);
    free(path);
}

/* Without a contact, `folder` is for the output instead of having the probe. */
static void prepare_child(const char *folder, const char *contact)
{
    if (contact) {
        launch_set_environment(folder, contact);
        return;
    }
    redirect(STDIN_FILENO, "/dev", "null");
    redirect(STDOUT_FILENO, folder, "stdout");
    redirect(STDERR_FILENO, folder, "stderr");
}

/* Returns 0 or an exit status. The child reports a failed exec through a pipe that exec closes. */
static int start_command(struct launch *launch, char *const *command, const char *folder,
                         const char *contact, struct error *error)
{
    int report[2] = {-1, -1}, reason = 0;
    if (launch->signals < 0 || pipe2(report, O_CLOEXEC) < 0 || (launch->pid = fork()) < 0) {
        error_set(error, "cannot start %s: %s", command[0], strerror(errno));
        close(report[0]);
        close(report[1]);
        return OUR_FAILURE;
    }
    if (launch->pid == 0) {
        prepare_child(folder, contact);
        give_signals_back(launch);
        execvp(command[0], command);
        reason = errno;
        _exit(write(report[1], &reason, sizeof reason) < 0 ? OUR_FAILURE : NOT_RUNNABLE);
    }
    close(report[1]);
    ssize_t size = TEMP_FAILURE_RETRY(read(report[0], &reason, sizeof reason));
    close(report[0]);
    if (size <= 0)
        return 0;
    waitpid(launch->pid, NULL, 0);
    int status = launch_check(command[0], error);
    if (status)
        return status;
    error_set(error, "%s: %s", command[0],
              reason == ENOENT ? "its interpreter is missing; check the #! line and its line ending"
                               : strerror(reason));
    return reason == ENOENT ? NOT_FOUND : NOT_RUNNABLE;
}

static struct launch *start(char *const *command, const char *folder, const char *contact,
                            int *status, struct error *error)
{
    struct launch *launch = xcalloc(1, sizeof *launch);
    take_signals(launch);
    launch->witness = witness_create();
    int failure = start_command(launch, command, folder, contact, error);
    if (!failure)
        return launch;
    *status = failure;
    launch_destroy(launch);
    return NULL;
}

struct launch *launch_start(char *const *command, const char *contact, int *status,
                            struct error *error)
{
    char *folder = launch_folder(error);
    struct launch *launch = folder ? start(command, folder, contact, status, error) : NULL;
    if (!folder)
        *status = OUR_FAILURE;
    free(folder);
    return launch;
}

struct launch *launch_start_aside(char *const *command, const char *folder, struct error *error)
{
    return start(command, folder, NULL, &(int){0}, error);
}

void launch_signal(const struct launch *launch, int number)
{
    if (!launch->ended)
        kill(launch->pid, number);
}

void launch_destroy(struct launch *launch)
{
    if (!launch)
        return;
    witness_destroy(launch->witness);
    for (struct signalfd_siginfo late; next_signal(launch, &late);)
        continue;
    close(launch->signals);
    give_signals_back(launch);
    free(launch);
}

int launch_descriptor(const struct launch *launch)
{
    return launch->signals;
}

/* Without a witness, only the terminal's signals are known to go to the whole group. */
static bool command_got(struct launch *launch, const struct signalfd_siginfo *info)
{
    int seen = launch->witness
                   ? witness_saw(launch->witness, (int)info->ssi_signo, (int)info->ssi_pid)
                   : -1;
    bool to_group = seen < 0 ? info->ssi_code == SI_KERNEL : seen;
    return to_group && getpgid(launch->pid) == getpgrp();
}

static void pass_on(struct launch *launch, const struct signalfd_siginfo *info)
{
    int number = (int)info->ssi_signo;
    if (!command_got(launch, info))
        kill(launch->pid, number);
    if (number == SIGUSR1 || number == SIGUSR2)
        return;
    struct sigaction action;
    sigaction(number, NULL, &action);
    if (action.sa_handler == SIG_IGN)
        launch->maybe_asked = true;
    else
        launch->asked_to_stop = true;
}

static double seconds_in(struct timeval time)
{
    return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

static void handle_signals(struct launch *launch)
{
    for (struct signalfd_siginfo info; next_signal(launch, &info);)
        if (info.ssi_signo != SIGCHLD && !launch->ended)
            pass_on(launch, &info);
}

static void collect_end(struct launch *launch)
{
    int status;
    struct rusage usage;
    if (wait4(launch->pid, &status, WNOHANG, &usage) <= 0)
        return;
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    launch->end = (struct launch_end){
        .exit_status = number ? 128 + number : WEXITSTATUS(status),
        .signal = number,
        .stopped = launch->asked_to_stop || (launch->maybe_asked && status != 0),
        .cpu_seconds = seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime),
    };
    launch->ended = true;
    witness_destroy(launch->witness);
    launch->witness = NULL;
}

bool launch_attend(struct launch *launch, struct launch_end *end)
{
    handle_signals(launch);
    if (!launch->ended)
        collect_end(launch);
    if (launch->ended)
        *end = launch->end;
    return launch->ended;
}
