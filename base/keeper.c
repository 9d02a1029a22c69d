#include "base/keeper.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_NOT_STARTED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static const int stopping[] = {SIGINT, SIGTERM, SIGHUP};
static sigset_t caught;

void keeper_catch_signals(void)
{
    for (size_t i = 0; i < COUNT_OF(stopping); i++) {
        struct sigaction action;
        sigaction(stopping[i], NULL, &action);
        if (stopping[i] != SIGHUP || action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&caught, stopping[i]);
    }
    sigprocmask(SIG_BLOCK, &caught, NULL);
}

int keeper_signal(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(stopping); i++)
        if (sigismember(&caught, stopping[i]) && sigismember(&pending, stopping[i]))
            return stopping[i];
    return 0;
}

static void redirect(int descriptor, const char *path, int flags)
{
    int file = open(path, flags | O_CLOEXEC, 0666);
    if (file < 0 || dup2(file, descriptor) < 0)
        _exit(EXIT_NOT_STARTED);
}

_Noreturn static void become(const struct kept_command *command)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    redirect(STDIN_FILENO, command->input ? command->input : "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, command->output, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
    redirect(STDERR_FILENO, command->errors, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
    for (size_t i = 0; command->variables && command->variables[i]; i++)
        putenv((char *)command->variables[i]);
    if (!command->folder || chdir(command->folder) == 0)
        execvp(command->words[0], (char *const *)command->words);
    int number = errno;
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", command->words[0], strerror(number));
    _exit(number == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static long parent_of(const char *pid)
{
    char line[512] = "", *path = xprintf("/proc/%s/stat", pid);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return 0;
    const char *name_end = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    return name_end && strlen(name_end) > 4 ? strtol(name_end + 4, NULL, 10) : 0;
}

/* Orphans become our children, so each round reaches one generation more. One that cannot be
 * killed is given up. */
static void kill_descendants(void)
{
    for (double end = clock_now() + 1; clock_now() < end; usleep(1000)) {
        pid_t ended;
        while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
            continue;
        DIR *processes = ended == 0 ? opendir("/proc") : NULL;
        if (!processes)
            return;
        for (struct dirent *entry; (entry = readdir(processes));) {
            long pid = strtol(entry->d_name, NULL, 10);
            if (pid > 0 && parent_of(entry->d_name) == getpid())
                kill((pid_t)pid, SIGKILL);
        }
        closedir(processes);
    }
}

/* Waits for the child until the deadline, or until `line`, unless -1, is closed. */
static bool await(pid_t child, int children, int line, double deadline, int *status)
{
    for (;;) {
        for (pid_t ended; (ended = waitpid(-1, status, WNOHANG)) > 0;)
            if (ended == child)
                return true;
        struct pollfd events[] = {{children, POLLIN, 0}, {line, POLLIN, 0}};
        struct signalfd_siginfo unused;
        double left = deadline - clock_now();
        if (left <= 0 || poll(events, 2, (int)ceil(1000 * fmin(left, 60))) < 0 ||
            events[1].revents || (events[0].revents && read(children, &unused, sizeof unused) < 0))
            return false;
    }
}

static void enter(const struct kept_command *command)
{
    struct error error;
    if (!command->enter)
        return;
    int errors = open(command->errors, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (command->enter(command->context, &error) < 0) {
        dprintf(errors, "error: %s\n", error.text);
        _exit(1);
    }
    if (errors >= 0)
        close(errors);
}

_Noreturn static void keep(const struct kept_command *command, int line)
{
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ended, NULL);
    signal(SIGCHLD, SIG_DFL);
    setsid();
    enter(command);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int children = signalfd(-1, &ended, SFD_CLOEXEC), status = 0;
    double start = clock_now();
    pid_t child = fork();
    if (child < 0)
        _exit(1);
    if (child == 0)
        become(command);
    setpgid(child, child);
    bool finished = await(child, children, line, start + command->limit, &status);
    struct kept_end end = {.seconds = clock_now() - start};
    if (!finished) {
        end.timed_out = end.seconds >= command->limit;
        kill(-child, SIGTERM);
        if (!await(child, children, -1, clock_now() + command->grace, &status))
            status = SIGKILL;
    }
    kill_descendants();
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    end.cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                      1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
    end.status = WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
    _exit(send(line, &end, sizeof end, MSG_NOSIGNAL) < 0);
}

struct kept_end keeper_run(const struct kept_command *command)
{
    struct kept_end end = {.status = EXIT_NOT_STARTED};
    int line[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, line) < 0)
        return end;
    pid_t keeper = fork();
    if (keeper == 0) {
        close(line[0]);
        keep(command, line[1]);
    }
    close(line[1]);
    int signals = signalfd(-1, &caught, SFD_CLOEXEC);
    struct pollfd events[] = {{line[0], POLLIN, 0},
                              {signals, POLLIN, 0},
                              {command->attend ? command->descriptor : -1, POLLIN, 0}};
    while (!events[0].revents && TEMP_FAILURE_RETRY(poll(events, COUNT_OF(events), -1)) > 0) {
        if (events[1].revents) {
            shutdown(line[0], SHUT_WR);
            events[1].fd = -1;
        }
        if (command->attend && events[2].revents) {
            command->attend(command->context);
            poll(events, 1, 20); /* lets events gather, so that we do not compete for a core */
        }
    }
    recv(line[0], &end, sizeof end, 0);
    close(line[0]);
    close(signals);
    if (keeper > 0)
        TEMP_FAILURE_RETRY(waitpid(keeper, NULL, 0));
    return end;
}
