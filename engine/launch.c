#include "engine/launch.h"

#include "base/alloc.h"
#include "engine/launch_environment.h"
#include "engine/launch_signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUR_FAILURE = 125, NOT_RUNNABLE = 126, NOT_FOUND = 127 };

static const int TIMERS[] = {ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF};

struct launch {
    int pid;
    struct forwarder *forwarder; /* NULL once the command has ended */
    struct launch_end end;
};

/* Timers outlast exec but not fork, so the child takes ours over. */
static void swap_timers(struct itimerval timers[COUNT_OF(TIMERS)])
{
    for (size_t i = 0; i < COUNT_OF(TIMERS); i++) {
        struct itimerval wanted = timers[i];
        setitimer(TIMERS[i], &wanted, &timers[i]);
    }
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

/* Returns 0 or an exit status. The child waits until its signals are taken care of, and reports a
 * failed exec through a socket that exec closes. */
static int start_command(struct launch *launch, char *const *command, const char *folder,
                         const char *contact, struct error *error)
{
    int line[2] = {-1, -1}, reason = 0;
    struct itimerval timers[COUNT_OF(TIMERS)] = {0};
    swap_timers(timers);
    launch->pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, line) < 0 ? -1 : fork();
    if (launch->pid == 0) {
        close(line[0]);
        prepare_child(folder, contact);
        if (read(line[1], &reason, sizeof reason) <= 0)
            _exit(OUR_FAILURE);
        swap_timers(timers);
        reason = launch_become(command);
        _exit(write(line[1], &reason, sizeof reason) < 0 ? OUR_FAILURE : NOT_RUNNABLE);
    }
    if (launch->pid > 0)
        close(line[1]);
    if (launch->pid < 0 || !(launch->forwarder = forwarder_create(launch->pid))) {
        error_set(error, "cannot start %s: %s", command[0], strerror(errno));
        close(line[0]);
        if (launch->pid > 0)
            waitpid(launch->pid, NULL, 0);
        else
            close(line[1]);
        swap_timers(timers);
        return OUR_FAILURE;
    }
    send(line[0], &reason, sizeof reason, MSG_NOSIGNAL);
    ssize_t size = TEMP_FAILURE_RETRY(read(line[0], &reason, sizeof reason));
    close(line[0]);
    if (size <= 0)
        return 0;
    waitid(P_PID, (id_t)launch->pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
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
    signals_hold();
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

int launch_become(char *const *command)
{
    signals_release();
    execvp(command[0], command);
    return errno;
}

void launch_signal(const struct launch *launch, int number)
{
    if (launch->forwarder)
        kill(launch->pid, number);
}

void launch_destroy(struct launch *launch)
{
    if (launch && launch->forwarder)
        forwarder_finish(launch->forwarder);
    free(launch);
}

int launch_descriptor(const struct launch *launch)
{
    return launch->forwarder ? forwarder_descriptor(launch->forwarder) : -1;
}

bool launch_attend(struct launch *launch, struct launch_end *end)
{
    if (launch->forwarder && forwarder_has_ended(launch->forwarder)) {
        launch->end = forwarder_finish(launch->forwarder);
        launch->forwarder = NULL;
    }
    if (!launch->forwarder)
        *end = launch->end;
    return !launch->forwarder;
}
