#include "strategies/tuning/remote.h"

#include "base/clock.h"
#include "base/keeper.h"
#include "base/scratch.h"
#include "base/tree.h"
#include "strategies/tuning/parcel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* How long a node may take to send its changes after the launcher has ended. */
static const double RETURN_SECONDS = 30;
enum { NAP_US = 20000 };

int remote_socket(const char *own, bool listening)
{
    /* The folder's path may be too long for an address. */
    int folder = open(own, O_PATH | O_CLOEXEC);
    int line = folder < 0 ? -1 : socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/socket", folder);
    if (line >= 0 &&
        (listening ? bind(line, (struct sockaddr *)&address, sizeof address) < 0 ||
                         listen(line, SOMAXCONN) < 0 || fcntl(line, F_SETFL, O_NONBLOCK) < 0
                   : connect(line, (struct sockaddr *)&address, sizeof address) < 0)) {
        close(line);
        line = -1;
    }
    if (folder >= 0)
        close(folder);
    return line;
}

int remote_open(struct remote *remote, struct view *view, const char *parent,
                const char *const *named, struct error *error)
{
    *remote = (struct remote){view, .parent = parent, .descriptor = remote_socket(view->own, true)};
    char *self = realpath("/proc/self/exe", NULL);
    remote->self = arena_strdup(&remote->arena, self ? self : "sounder");
    free(self);
    return remote->descriptor >= 0 && remote_place_guards(remote, named)
               ? 0
               : error_set(error, "cannot write in %s (%s)", view->own, strerror(errno));
}

void remote_close(struct remote *remote)
{
    if (remote->view && remote->descriptor >= 0)
        close(remote->descriptor);
    janitor_close(&remote->shared);
    VEC_FREE(remote->launches);
    arena_free(&remote->arena);
}

void remote_set_environment(void)
{
    /* A node's view ends with the command that ssh has started, so the daemons must not detach. */
    setenv("OMPI_MCA_orte_leave_session_attached", "1", 1);
    setenv("PRTE_MCA_prte_leave_session_attached", "1", 1);
    setenv(REMOTE_SRUN_LOCK, "this srun is unknown to sounder tune, so it needs --in-place", 1);
    if (!getenv("PBS_JOBID") && !getenv("LSB_JOBID"))
        return;
    setenv("OMPI_MCA_plm", "rsh", 1);
    setenv("PRTE_MCA_plm", "ssh", 1);
    setenv("HYDRA_LAUNCHER", "ssh", 1);
    setenv("I_MPI_HYDRA_BOOTSTRAP", "ssh", 1);
}

static const char *within(struct remote *remote, const char *launch, const char *name)
{
    return arena_printf(&remote->arena, "%s/%s", launch, name);
}

/* A launch has the `parcel` for its nodes, and their `setup`: our view's own folder, the current
 * one and the passages, each ending with a zero byte. A node makes a folder in `started`, or a file
 * that says why it cannot go on, and in the end moves the folder, as a parcel, to `ended`. */
const char *remote_depart(struct remote *remote, const struct passage *passages, size_t count)
{
    struct error *error = &remote->refusal;
    if (!remote->shared.folder &&
        janitor_open(&remote->shared, scratch_create_shared(remote->parent, error), error) < 0)
        return NULL;
    char *launch = arena_printf(&remote->arena, "%s/launch-XXXXXX", remote->shared.folder);
    FILE *setup = mkdtemp(launch) && mkdir(within(remote, launch, "started"), S_IRWXU) == 0 &&
                          mkdir(within(remote, launch, "ended"), S_IRWXU) == 0
                      ? fopen(within(remote, launch, "setup"), "we")
                      : NULL;
    if (setup)
        fprintf(setup, "%s%c%s%c", remote->view->own, 0, remote->view->here, 0);
    for (size_t i = 0; setup && i < count; i++)
        fprintf(setup, "%s%c%s%c", passages[i].source, 0, passages[i].target, 0);
    if (!setup || fclose(setup) != 0) {
        error_set(error, "cannot write in %s (%s)", remote->shared.folder, strerror(errno));
        return NULL;
    }
    VEC_PUSH(remote->launches, launch);
    remote->launched = true;
    return parcel_pack(remote->view, true, within(remote, launch, "parcel"), error) < 0 ? NULL
                                                                                        : launch;
}

struct waiting {
    struct remote *remote;
    bool running;
};

static bool note_node(void *context, const char *path, const struct stat *status)
{
    struct waiting *waiting = context;
    struct error *refusal = &waiting->remote->refusal;
    waiting->running |= S_ISDIR(status->st_mode);
    FILE *file = S_ISREG(status->st_mode) && !*refusal->text ? fopen(path, "re") : NULL;
    if (file) {
        refusal->text[fread(refusal->text, 1, sizeof refusal->text - 1, file)] = 0;
        fclose(file);
    }
    return false;
}

/* Ends a launch. Returns a folder that the view can see, with its nodes' parcels, or NULL. */
static const char *take_back(struct remote *remote, const char *launch, bool wanted)
{
    size_t at = 0;
    while (at < remote->launches.count && strcmp(remote->launches.items[at], launch) != 0)
        at++;
    if (at == remote->launches.count)
        return NULL;
    remote->launches.items[at] = remote->launches.items[--remote->launches.count];
    for (double end = clock_now() + RETURN_SECONDS;; usleep(NAP_US)) {
        struct waiting waiting = {remote, false};
        tree_walk(within(remote, launch, "started"), note_node, &waiting);
        if (!waiting.running || !wanted || *remote->refusal.text || keeper_signal() ||
            clock_now() > end)
            break;
    }
    const char *copy = within(remote, remote->view->own, basename(launch));
    if (wanted && tree_mirror(within(remote, launch, "ended"), copy, (struct timespec){0}) < 0)
        error_set(&remote->refusal, "cannot copy files to %s (%s)", copy, strerror(errno));
    tree_remove(launch);
    return wanted ? copy : NULL;
}

static int unpack(const void *folder, struct error *error)
{
    return parcel_unpack_all(folder, error);
}

void remote_settle(struct remote *remote, bool wanted)
{
    while (remote->launches.count) {
        const char *parcels = take_back(remote, remote->launches.items[0], wanted);
        struct error error;
        if (!parcels)
            continue;
        if (view_call(remote->view, unpack, parcels, &error) < 0)
            remote->refusal = error;
        tree_remove(parcels);
    }
}

void remote_attend(void *context)
{
    struct remote *remote = context;
    for (int line; (line = accept4(remote->descriptor, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        char request[PATH_MAX + 2] = "";
        const char *answer = NULL;
        setsockopt(line, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 5},
                   sizeof(struct timeval));
        recv(line, request, sizeof request - 1, 0);
        if (*request == REMOTE_DEPART)
            answer = remote_depart(remote, NULL, 0);
        else if (*request == REMOTE_RETURN)
            answer = take_back(remote, request + 2, request[1] == '0');
        else if (*request == REMOTE_REFUSE && !*remote->refusal.text)
            error_set(&remote->refusal, "%s", request + 1);
        if (answer)
            send(line, answer, strlen(answer), MSG_NOSIGNAL);
        /* A janitor that was forked just now may still hold it. */
        shutdown(line, SHUT_RDWR);
        close(line);
    }
}
