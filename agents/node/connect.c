#include "agents/node/connect.h"

#include "agents/wire/contact.h"
#include "agents/wire/file_link.h"
#include "agents/wire/machine.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/vec.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>

/* Seconds: for the network alone, for each folder before the next is tried too, and for all. */
static const double NETWORK_FIRST = 0.12, FOLDER_FIRST = 0.25, PATIENCE = 10;
/* A refusal may come from an engine that is just about to listen beyond loopback. */
static const double RETRY = 0.05;
enum { LOOK_MS = 5, CLEANING_SECONDS = 2 };

struct folder {
    char *path;
    struct file_link files;
    int socket; /* for the agent; -1 until the files have been made */
    double next_try;
};

static struct {
    const char *port;
    VEC(const char *) addresses;
    VEC(struct pollfd) tries; /* one for each address */
    VEC(struct folder) folders;
    double next_try;
    int outcome; /* where the thread writes the socket's number, or -1 */
    pthread_t thread;
    bool threaded;
} routes;

static int start_connecting(const char *address, const char *port)
{
    struct addrinfo *found, hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    if (getaddrinfo(address, port, &hints, &found) != 0)
        return -1;
    int link = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (link >= 0 && connect(link, found->ai_addr, found->ai_addrlen) != 0 &&
        errno != EINPROGRESS) {
        close(link);
        link = -1;
    }
    freeaddrinfo(found);
    return link;
}

/* A network that drops packets never refuses, so all addresses are tried at once. */
static int try_network(int milliseconds)
{
    if (clock_now() >= routes.next_try) {
        routes.next_try = clock_now() + RETRY;
        for (size_t i = 0; i < routes.tries.count; i++)
            if (routes.tries.items[i].fd < 0)
                routes.tries.items[i].fd = start_connecting(routes.addresses.items[i], routes.port);
    }
    poll(routes.tries.items, routes.tries.count, milliseconds);
    VEC_EACH (try, routes.tries) {
        int link = try->fd;
        if (link < 0 || !try->revents)
            continue;
        try->fd = -1;
        if (try->revents == POLLOUT)
            return link;
        close(link);
    }
    return -1;
}

static void leave_network(void)
{
    VEC_EACH (try, routes.tries)
        if (try->fd >= 0)
            close(try->fd);
}

static void leave_folder(struct folder *folder)
{
    if (!folder->files.inbox)
        return;
    file_link_close(&folder->files);
    rmdir(folder->path); /* if no other agent is in it */
}

static void enter_folder(struct folder *folder)
{
    folder->next_try = clock_now() + FOLDER_FIRST;
    mkdir(folder->path, 0700);
    int opened = file_link_open_folder(folder->path);
    if (opened < 0)
        return;
    close(opened);
    uint64_t name = machine_key() + (uint64_t)getpid();
    syscall(SYS_getrandom, &name, sizeof name, GRND_NONBLOCK);
    char *stem = xprintf("%s/%" PRIx64, folder->path, name);
    folder->socket = file_link_start(&folder->files, stem, false);
    if (folder->socket < 0)
        leave_folder(folder);
    free(stem);
}

/* A folder is shared if the engine answers in it. */
static struct folder *try_folders(void)
{
    VEC_EACH (folder, routes.folders) {
        if (folder->socket < 0 && clock_now() >= folder->next_try)
            enter_folder(folder);
        if (folder->socket >= 0 && file_link_pump(&folder->files) && folder->files.taken)
            return folder;
    }
    return NULL;
}

static void *keep_trying(void *unused)
{
    int link = -1;
    struct folder *chosen = NULL;
    double started = clock_now();
    for (size_t i = 0; i < routes.folders.count; i++)
        routes.folders.items[i].next_try = started + (double)i * FOLDER_FIRST;
    while (link < 0 && !chosen && clock_now() < started + PATIENCE)
        if ((link = try_network(clock_now() < started + 1 ? LOOK_MS : 10 * LOOK_MS)) < 0)
            chosen = try_folders();
    leave_network();
    link = chosen ? chosen->socket : link;
    send(routes.outcome, &link, sizeof link, MSG_NOSIGNAL);
    VEC_EACH (folder, routes.folders)
        if (folder != chosen)
            leave_folder(folder);
    while (chosen && file_link_pump(&chosen->files))
        ppoll(&(struct pollfd){chosen->files.link.socket, POLLIN, 0}, 1,
              &(struct timespec){.tv_nsec = (long)(1e9 * file_link_pause(&chosen->files))}, NULL);
    if (chosen)
        leave_folder(chosen);
    return unused;
}

static void add_route(char *field, const char *contact)
{
    if (*field == '/') {
        contact_unescape(field);
        VEC_PUSH(routes.folders,
                 (struct folder){.path = file_link_folder(field, contact), .socket = -1});
    } else {
        VEC_PUSH(routes.addresses, field);
        VEC_PUSH(routes.tries, (struct pollfd){.fd = -1, .events = POLLOUT});
    }
}

static void take_socket(struct link *link, int socket)
{
    link->socket = socket;
    link->broken = socket < 0;
    if (socket >= 0)
        link_tune(link);
}

int connect_to_engine(struct link *link, const char *contact)
{
    static char *copy; /* the routes point into it */
    char *rest = copy = xstrdup(contact), *fields[CONTACT_ADDRESS];
    *link = (struct link){.socket = -1};
    for (size_t i = 0; i < CONTACT_ADDRESS; i++)
        link->broken |= !(fields[i] = strsep(&rest, ","));
    if (link->broken)
        return -1;
    wire_put_hello(link,
                   &(struct wire_hello){WIRE_VERSION, fields[CONTACT_SECRET], machine_name()});
    routes.port = fields[CONTACT_PORT];
    if (strtoull(fields[CONTACT_MACHINE], NULL, 16) == machine_key()) {
        add_route("127.0.0.1", contact);
        take_socket(link, try_network((int)(1e3 * PATIENCE) / 10));
        return -1;
    }
    while (rest)
        add_route(strsep(&rest, ","), contact);
    int socket = -1, ends[2];
    for (double end = clock_now() + NETWORK_FIRST; socket < 0 && clock_now() < end;)
        socket = try_network(LOOK_MS);
    if (socket < 0 && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0) {
        routes.outcome = ends[1];
        routes.threaded = pthread_create(&routes.thread, NULL, keep_trying, NULL) == 0;
        if (routes.threaded)
            return ends[0];
    }
    leave_network();
    take_socket(link, socket);
    return -1;
}

void connect_finish(struct link *link, int pending)
{
    int socket;
    take_socket(link, read(pending, &socket, sizeof socket) == sizeof socket ? socket : -1);
    close(pending);
}

void connect_end(struct link *link)
{
    link_close(link);
    if (routes.threaded)
        pthread_timedjoin_np(routes.thread, NULL,
                             &(struct timespec){.tv_sec = time(NULL) + CLEANING_SECONDS});
}
