#include "engine/launch_witness.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 50, ANSWER_LIMIT_MS = 2000 };

struct question {
    int signal, sender;
    double moment;
};

struct witness {
    int pid, socket;
    struct question confirmed; /* the last one that it said yes to */
    double confirmed_at;
};

static void close_all_but(int kept)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        _exit(1);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && descriptor != kept && descriptor != dirfd(folder))
            close(descriptor);
    }
    closedir(folder);
}

/* Under our name, `pkill sounder` would reach it too and so pass for a signal to the group. */
static void take_own_name(void)
{
    static const char NAME[] = "signal-witness";
    char block[4096];
    size_t length = 0;
    int arguments = open("/proc/self/cmdline", O_RDONLY);
    for (ssize_t got; (got = read(arguments, block, sizeof block)) > 0;)
        length += (size_t)got;
    close(arguments);
    memset(program_invocation_name, 0, length);
    if (length >= sizeof NAME)
        memcpy(program_invocation_name, NAME, sizeof NAME);
    prctl(PR_SET_NAME, NAME);
}

static bool receives(struct question question)
{
    double left = question.moment + PATIENCE_MS * 1e-3 - clock_now();
    const struct timespec patience = {.tv_nsec = left > 0 ? (long)(1e9 * left) : 0};
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, question.signal);
    for (siginfo_t info; sigtimedwait(&wanted, &info, &patience) > 0;)
        if (info.si_pid == question.sender)
            return true;
    return false;
}

static _Noreturn void serve(int socket)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_all_but(socket);
    take_own_name();
    for (struct question question; recv(socket, &question, sizeof question, 0) > 0;) {
        bool answer = receives(question);
        send(socket, &answer, sizeof answer, MSG_NOSIGNAL);
    }
    _exit(0);
}

struct witness *witness_create(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return NULL;
    int pid = fork();
    if (pid == 0)
        serve(ends[1]);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return NULL;
    }
    struct witness *witness = xcalloc(1, sizeof *witness);
    *witness = (struct witness){.pid = pid, .socket = ends[0]};
    return witness;
}

void witness_destroy(struct witness *witness)
{
    if (!witness)
        return;
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    close(witness->socket);
    free(witness);
}

int witness_saw(struct witness *witness, int signal, int sender, double moment)
{
    struct question question = {signal, sender, moment};
    /* timeout(1) signals us and then the group, so we hear twice what the witness hears once. */
    bool echo = signal < SIGRTMIN && witness->confirmed.signal == signal &&
                witness->confirmed.sender == sender &&
                clock_now() - witness->confirmed_at < PATIENCE_MS * 1e-3;
    struct pollfd ready = {.fd = witness->socket, .events = POLLIN};
    bool answer;
    if (send(witness->socket, &question, sizeof question, MSG_NOSIGNAL) < 0 ||
        poll(&ready, 1, ANSWER_LIMIT_MS) <= 0 ||
        recv(witness->socket, &answer, sizeof answer, 0) <= 0) {
        shutdown(witness->socket, SHUT_RDWR); /* a late answer would be taken for the next */
        return -1;
    }
    witness->confirmed = answer ? question : (struct question){0};
    witness->confirmed_at = clock_now();
    return answer || echo;
}
