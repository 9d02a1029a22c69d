#include "base/writable.h"

#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_SIZE = 64 * 1024, LONGEST_LIFE = 2 };

struct question {
    const char *folder;
    int answer;
};

/* The one that asks is an orphan that holds nothing open, since it may hang for good. */
static int ask_aside(void *argument)
{
    const struct question *question = argument;
    if (fork() != 0)
        _exit(0);
    dup2(question->answer, STDIN_FILENO);
    process_close_from(STDOUT_FILENO);
    alarm(LONGEST_LIFE);
    int reason = access(question->folder, W_OK | X_OK) == 0 ? 0 : errno;
    _exit(write(STDIN_FILENO, &reason, sizeof reason) < 0);
}

int writable_check(const char *folder, double patience)
{
    static _Alignas(16) char stack[STACK_SIZE];
    int line[2], reason = 0;
    if (pipe2(line, O_CLOEXEC) < 0)
        return 0;
    int child = clone(ask_aside, stack + STACK_SIZE, 0, &(struct question){folder, line[1]});
    close(line[1]);
    if (child > 0)
        waitpid(child, NULL, __WCLONE);
    if (poll(&(struct pollfd){line[0], POLLIN, 0}, 1, (int)(1000 * patience)) <= 0 ||
        read(line[0], &reason, sizeof reason) != sizeof reason)
        reason = 0;
    close(line[0]);
    return reason;
}
