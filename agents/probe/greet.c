/* Finds the node's agent, or starts it. The probe keeps no descriptor afterwards: the program might
 * close it and open a file of its own under the same number. */
#include "agents/probe/launchers.h"
#include "agents/probe/probe.h"
#include "agents/wire/contact.h"
#include "agents/wire/launcher.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { PATIENCE_MS = 1000, PLANNING_PATIENCE_MS = 20000, STACK_SIZE = 16 * 1024 };

struct birth {
    char path[PATH_MAX], preload[PATH_MAX];
    char **environment;
    int listener;
    _Alignas(16) char stacks[2][STACK_SIZE];
};

/* ThreadSanitizer takes any clone() for a fork, but knows nothing of this name for it. */
__typeof__(clone) __clone;

/* These two run in our memory, as after vfork(), and make bare system calls only. */
static int become_agent(void *argument)
{
    struct birth *birth = argument;
    syscall(SYS_setsid);
    if (birth->listener != AGENT_LISTENER)
        syscall(SYS_dup3, birth->listener, AGENT_LISTENER, 0);
    syscall(SYS_fcntl, AGENT_LISTENER, F_SETFD, 0);
    syscall(SYS_close, STDERR_FILENO); /* where the loader would say that the system is too old */
    syscall(SYS_execve, birth->path, (char *[]){"sounder-agent", NULL}, birth->environment);
    return 1;
}

static int orphan_agent(void *argument)
{
    struct birth *birth = argument;
    __clone(become_agent, birth->stacks[1] + STACK_SIZE, CLONE_VM | CLONE_VFORK | SIGCHLD, birth);
    return 0;
}

/* A preloaded library that stands between programs and the kernel, as one that emulates perf events
 * does, must do so for the agent too. */
static bool keep_system_call_filter(char *variable, size_t size)
{
    Dl_info provider;
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded && dladdr((const void *)syscall, &provider) && *provider.dli_fname &&
           strstr(preloaded, basename(provider.dli_fname)) &&
           (size_t)snprintf(variable, size, "LD_PRELOAD=%s", provider.dli_fname) < size;
}

static bool sets(const char *entry, const char *name)
{
    return strncmp(entry, name, strlen(name)) == 0;
}

/* The agent is the child of a process that ends at once and signals nobody, so the program sees
 * neither a child nor a SIGCHLD. The user's other preloaded libraries are not meant for it. */
static void start_agent(int listener, struct slurm_place *place)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    struct birth *birth = calloc(1, sizeof *birth);
    char **environment = calloc(count + 3, sizeof *environment);
    if (birth && environment && probe_path("sounder-agent", birth->path, sizeof birth->path)) {
        size_t kept = 0;
        if (*place->node)
            environment[kept++] = place->node;
        if (*place->step)
            environment[kept++] = place->step;
        for (size_t i = 0; i < count; i++)
            if (sets(environ[i], NODE_VARIABLE "=") || sets(environ[i], STEP_VARIABLE "="))
                continue;
            else if (!sets(environ[i], "LD_PRELOAD="))
                environment[kept++] = environ[i];
            else if (keep_system_call_filter(birth->preload, sizeof birth->preload))
                environment[kept++] = birth->preload;
        birth->environment = environment;
        birth->listener = listener;
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        int pid =
            __clone(orphan_agent, birth->stacks[0] + STACK_SIZE, CLONE_VM | CLONE_VFORK, birth);
        if (pid > 0)
            waitpid(pid, NULL, __WCLONE);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    free(environment);
    free(birth);
}

/* Of several processes that find no agent, the one that can bind its address starts it. */
static int connect_to_agent(const char *contact)
{
    struct sockaddr_un address;
    struct slurm_place place;
    probe_find_slurm_place(&place);
    socklen_t size = contact_agent_address(contact, place.node, place.step, &address);
    bool started = false;
    for (int attempt = 0; attempt < 50; attempt++) {
        int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        if (link < 0 || connect(link, (struct sockaddr *)&address, size) == 0)
            return link;
        if (errno != ECONNREFUSED || started) {
            close(link);
            break;
        }
        started = bind(link, (struct sockaddr *)&address, size) == 0 && listen(link, 4096) == 0;
        if (started)
            start_agent(link, &place);
        else
            poll(NULL, 0, 2);
        close(link);
    }
    return -1;
}

static bool send_descriptor(int link, int descriptor)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = (struct cmsghdr *)control;
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    return sendmsg(link, &message, MSG_NOSIGNAL) == 1;
}

/* An agent that is slow to answer still finds the memory in its socket later. */
static enum greeting await_answer(int link, const struct shared *shared)
{
    struct pollfd answer = {.fd = link, .events = POLLIN};
    if (poll(&answer, 1, PATIENCE_MS) != 1 &&
        !(shared->entries.planning && poll(&answer, 1, PLANNING_PATIENCE_MS) == 1))
        return GREETING_UNANSWERED;
    int32_t agent = 0;
    if (recv(link, &agent, sizeof agent, 0) != sizeof agent)
        return GREETING_FAILED;
    prctl(PR_SET_PTRACER, agent); /* so that it may read the stack of a blocked thread under Yama */
    return GREETING_ANSWERED;
}

enum greeting probe_greet(const char *contact, int memory, const struct shared *shared)
{
    int link = connect_to_agent(contact);
    if (link < 0)
        return GREETING_FAILED;
    enum greeting greeting = contact_peer(link) >= 0 && send_descriptor(link, memory)
                                 ? await_answer(link, shared)
                                 : GREETING_FAILED;
    close(link);
    return greeting;
}
