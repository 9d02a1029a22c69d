/* Runs a command of a launch in a view on its node. The commands of a node share one, as ranks
 * share memory: the first starts a holder, which makes the view and keeps it until the last ends.
 */
#include "strategies/tuning/remote.h"

#include "base/hash.h"
#include "base/process.h"
#include "base/tree.h"
#include "strategies/tuning/parcel.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ATTEMPTS = 1000, NAP_US = 5000 };

struct holder {
    const char *launch, *node;
    const char *const *command;
    struct view view;
    struct remote remote;
    struct arena arena;
};

/* What the holder tells each command. */
struct welcome {
    pid_t resident; /* a process in the view, or 0 */
    struct error error;
};

static const char *read_word(struct holder *holder, FILE *file)
{
    char *line = NULL;
    size_t size = 0;
    const char *word =
        getdelim(&line, &size, 0, file) > 0 ? arena_strdup(&holder->arena, line) : NULL;
    free(line);
    return word;
}

/* The server of PMIx shares memory with the ranks through files in folders of its own. */
static void pass_pmix(struct view *view)
{
    for (char **variable = environ; *variable; variable++) {
        const char *path = strstr(*variable, "=/");
        if (path && strncmp(*variable, "PMIX_", strlen("PMIX_")) == 0 &&
            (strstr(path, "/pmix.") || strstr(path, "/spmix_appdir")) && !access(path + 1, W_OK))
            VEC_PUSH(view->passages, (struct passage){path + 1, path + 1, false});
    }
}

static int open_view(struct holder *holder, struct error *error)
{
    FILE *setup = fopen(arena_printf(&holder->arena, "%s/setup", holder->launch), "re");
    if (!setup)
        return error_set(error, "it does not see the folder %s", holder->launch);
    read_word(holder, setup);
    const char *here = read_word(holder, setup);
    int result = !here || chdir(here) < 0 ? error_set(error, "it does not see the current folder")
                                          : view_open(&holder->view, holder->command, error);
    for (const char *source, *target;
         (source = read_word(holder, setup)) && (target = read_word(holder, setup));)
        VEC_PUSH(holder->view.passages, (struct passage){source, target, false});
    fclose(setup);
    if (result < 0)
        return -1;
    pass_pmix(&holder->view);
    holder->view.durable = true;
    const char *parcel = arena_printf(&holder->view.arena, "%s/parcel", holder->view.own);
    mkdir(parcel, S_IRWXU);
    VEC_PUSH(holder->view.passages,
             (struct passage){arena_printf(&holder->arena, "%s/parcel", holder->launch), parcel,
                              .read_only = true});
    return remote_open(&holder->remote, &holder->view, holder->launch, holder->command, error);
}

static struct welcome start_resident(struct holder *holder)
{
    struct welcome welcome = {0};
    int line[2];
    if (open_view(holder, &welcome.error) < 0)
        return welcome;
    error_set(&welcome.error, "a process cannot be started");
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, line) < 0)
        return welcome;
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (view_enter(&holder->view, &welcome.error) == 0 &&
            parcel_unpack(arena_printf(&holder->arena, "%s/parcel", holder->view.own),
                          &welcome.error) == 0)
            welcome.resident = getpid();
        send(line[1], &welcome, sizeof welcome, MSG_NOSIGNAL);
        process_close_descriptors(-1);
        while (welcome.resident)
            pause();
        _exit(0);
    }
    close(line[1]);
    recv(line[0], &welcome, sizeof welcome, 0);
    close(line[0]);
    view_mark(&holder->view);
    return welcome;
}

static bool is_ours(int line)
{
    struct ucred peer;
    return getsockopt(line, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == geteuid();
}

/* Returns when the last command has ended. Its line stays open, so that it waits for us. */
static void serve(struct holder *holder, int listener, const struct welcome *welcome)
{
    enum { LISTENER, GUARDS, COMMANDS };
    VEC(struct pollfd) events = {0};
    VEC_PUSH(events, (struct pollfd){listener, POLLIN, 0});
    VEC_PUSH(events,
             (struct pollfd){welcome->resident ? holder->remote.descriptor : -1, POLLIN, 0});
    while (poll(events.items, events.count, events.count > COMMANDS ? -1 : 10000) > 0) {
        if (events.items[GUARDS].revents)
            remote_attend(&holder->remote);
        int line =
            events.items[LISTENER].revents ? accept4(listener, NULL, NULL, SOCK_CLOEXEC) : -1;
        if (line >= 0 && is_ours(line) && send(line, welcome, sizeof *welcome, MSG_NOSIGNAL) > 0)
            VEC_PUSH(events, (struct pollfd){line, POLLIN, 0});
        else if (line >= 0)
            close(line);
        if (events.count == COMMANDS + 1 && events.items[COMMANDS].revents)
            break;
        for (size_t i = COMMANDS; i < events.count; i++) {
            if (events.items[i].revents) {
                close(events.items[i].fd);
                events.items[i] = events.items[--events.count];
                break;
            }
        }
    }
    VEC_FREE(events);
}

static void complain(struct holder *holder, const char *started, const char *reason)
{
    FILE *file = fopen(arena_printf(&holder->arena, "%s.why", started), "we");
    if (file) {
        fprintf(file, "on %s, %s", holder->node, reason);
        fclose(file);
    }
}

_Noreturn static void hold(struct holder *holder, int listener)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    process_close_descriptors(listener);
    const char *name = arena_printf(&holder->arena, "%s.%d", holder->node, getpid());
    const char *started = arena_printf(&holder->arena, "%s/started/%s", holder->launch, name);
    const char *parcel = arena_printf(&holder->arena, "%s/parcel", started);
    mkdir(started, S_IRWXU);
    struct welcome welcome = start_resident(holder);
    if (!welcome.resident)
        complain(holder, started, welcome.error.text);
    serve(holder, listener, &welcome);
    shutdown(listener, SHUT_RDWR);
    close(listener);
    if (welcome.resident) {
        struct error *refusal = &holder->remote.refusal;
        kill(welcome.resident, SIGKILL);
        waitpid(welcome.resident, NULL, 0);
        remote_settle(&holder->remote, true);
        if (*refusal->text || parcel_pack(&holder->view, false, parcel, refusal) < 0)
            complain(holder, started, refusal->text);
        else
            rename(parcel, arena_printf(&holder->arena, "%s/ended/%s", holder->launch, name));
    }
    remote_close(&holder->remote);
    view_close(&holder->view);
    tree_remove(started);
    _exit(0);
}

/* Returns a line to the holder of this launch and node, which it starts if there is none. */
static int meet(struct holder *holder, struct welcome *welcome)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "sounder-view-%" PRIx64,
             hash_text(hash_text(0, holder->launch), holder->node));
    for (int i = 0; i < MOST_ATTEMPTS; i++) {
        int line = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
        if (line < 0)
            break;
        if (bind(line, (struct sockaddr *)&address, sizeof address) == 0) {
            if (listen(line, SOMAXCONN) == 0 && fork() == 0)
                hold(holder, line);
        } else if (connect(line, (struct sockaddr *)&address, sizeof address) == 0 &&
                   is_ours(line) && recv(line, welcome, sizeof *welcome, 0) == sizeof *welcome) {
            return line;
        } else {
            usleep(NAP_US);
        }
        close(line);
    }
    return error_set(&welcome->error, "the process that holds the view does not answer");
}

/* The user namespace is ours already if the holder has needed none. */
static int join(pid_t resident, const char *folder, struct error *error)
{
    static const char *const names[] = {"ns/user", "ns/mnt", "root"};
    int files[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *path = xprintf("/proc/%d/%s", resident, names[i]);
        files[i] = open(path, O_RDONLY | O_CLOEXEC);
        free(path);
    }
    setns(files[0], CLONE_NEWUSER);
    int result = setns(files[1], CLONE_NEWNS) < 0 || fchdir(files[2]) < 0 || chroot(".") < 0 ||
                         chdir(folder) < 0
                     ? error_set(error, "cannot enter %s in a view (%s)", folder, strerror(errno))
                     : 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (files[i] >= 0)
            close(files[i]);
    return result;
}

/* A launcher may start its command as a child, which is then in the view that it came from. */
static bool is_in_first_view(struct holder *holder)
{
    FILE *setup = fopen(arena_printf(&holder->arena, "%s/setup", holder->launch), "re");
    const char *own = setup ? read_word(holder, setup) : NULL;
    if (setup)
        fclose(setup);
    bool entered = own && view_is_entered(own);
    arena_free(&holder->arena);
    return entered;
}

int remote_node(char **words, struct error *error)
{
    if (!words[0] || !words[1] || !words[2])
        return error_set(error, REMOTE_NODE_COMMAND " is started by `sounder tune`, not by hand");
    char host[HOST_NAME_MAX + 1] = "", folder[PATH_MAX] = "/", unused;
    gethostname(host, sizeof host - 1);
    if (*words[1] || !getcwd(folder, sizeof folder))
        snprintf(folder, sizeof folder, "%s", words[1]);
    const char *node = getenv("SLURMD_NODENAME");
    struct holder holder = {words[0], node ? node : host, (const char *const *)words + 2,
                            .arena = {0}};
    if (!*words[2]) /* the guard of ssh has asked for $SHELL, which is not set */
        words[2] = "sh";
    if (is_in_first_view(&holder)) {
        remote_set_environment();
        return remote_run(words[2], words + 2);
    }
    struct welcome welcome = {0};
    int line = meet(&holder, &welcome), status = -1;
    if (line >= 0 && welcome.resident && join(welcome.resident, folder, &welcome.error) == 0) {
        remote_set_environment();
        status = remote_run(words[2], words + 2);
    }
    if (line >= 0) {
        shutdown(line, SHUT_WR);
        recv(line, &unused, 1, 0);
        close(line);
    }
    return status < 0 ? error_set(error, "on %s, %s", holder.node, welcome.error.text) : status;
}
