#include "engine/file_listener.h"

#include "agents/wire/file_link.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/table.h"

#include <dirent.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Seconds between looks for new agents, which grow with the run's age. */
static const double SHORTEST_PAUSE = 0.03, LONGEST_PAUSE = 0.2, PAUSE_SHARE = 0.01;
enum { CLEANING_MS = 200 };

struct file_listener {
    int line; /* the thread sends sockets' numbers through it; either side ends by closing it */
};

struct connection {
    struct file_link files;
    double due;
};

/* What the thread owns. */
struct exchange {
    int line;
    VEC(char *) folders;
    VEC(struct connection) connections;
    struct table seen; /* the hashes of the connections' paths */
};

static void take_connection(struct exchange *exchange, const char *folder, const char *name)
{
    const char *suffix = strrchr(name, '.');
    uint64_t key = hash_text(hash_text(0, folder), name);
    if (!suffix || strcmp(suffix, TO_ENGINE) != 0 || table_get(&exchange->seen, key))
        return;
    table_put(&exchange->seen, key, exchange);
    char *stem = xprintf("%s/%.*s", folder, (int)(suffix - name), name);
    struct connection connection = {0};
    int socket = file_link_start(&connection.files, stem, true);
    free(stem);
    if (socket >= 0 && send(exchange->line, &socket, sizeof socket, MSG_NOSIGNAL) > 0) {
        VEC_PUSH(exchange->connections, connection);
        return;
    }
    if (socket >= 0)
        close(socket);
    file_link_close(&connection.files);
}

/* With `ending`, removes the folder instead. */
static void look_into(struct exchange *exchange, const char *folder, bool ending)
{
    int opened = file_link_open_folder(folder);
    DIR *listing = opened < 0 ? NULL : fdopendir(opened);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (ending)
            unlinkat(opened, entry->d_name, 0);
        else
            take_connection(exchange, folder, entry->d_name);
    }
    closedir(listing);
    if (ending)
        rmdir(folder);
}

/* Returns false once the listener has been destroyed. */
static bool carry(struct exchange *exchange, double until)
{
    size_t count = exchange->connections.count, kept = 0;
    struct pollfd *polls = xcalloc(count + 1, sizeof *polls);
    for (size_t i = 0; i < count; i++) {
        polls[i] = (struct pollfd){exchange->connections.items[i].files.link.socket, POLLIN, 0};
        until = fmin(until, exchange->connections.items[i].due);
    }
    polls[count] = (struct pollfd){exchange->line, POLLIN, 0};
    ppoll(polls, count + 1,
          &(struct timespec){.tv_nsec = (long)(1e9 * fmax(until - clock_now(), 0))}, NULL);
    for (size_t i = 0; i < count; i++) {
        struct connection *connection = &exchange->connections.items[i];
        if (polls[i].revents || clock_now() >= connection->due) {
            if (!file_link_pump(&connection->files)) {
                file_link_close(&connection->files);
                continue;
            }
            connection->due = clock_now() + file_link_pause(&connection->files);
        }
        exchange->connections.items[kept++] = *connection;
    }
    exchange->connections.count = kept;
    bool wanted = !polls[count].revents;
    free(polls);
    return wanted;
}

static void free_exchange(struct exchange *exchange)
{
    int line = exchange->line;
    VEC_EACH (folder, exchange->folders)
        free(*folder);
    VEC_FREE(exchange->folders);
    VEC_FREE(exchange->connections);
    table_free(&exchange->seen);
    free(exchange);
    close(line);
}

static void *serve_folders(void *context)
{
    struct exchange *exchange = context;
    double started = clock_now(), next_look = started + SHORTEST_PAUSE;
    while (carry(exchange, next_look)) {
        if (clock_now() < next_look)
            continue;
        VEC_EACH (folder, exchange->folders)
            look_into(exchange, *folder, false);
        double now = clock_now();
        next_look = now + fmin(fmax(PAUSE_SHARE * (now - started), SHORTEST_PAUSE), LONGEST_PAUSE);
    }
    VEC_EACH (connection, exchange->connections)
        file_link_close(&connection->files);
    VEC_EACH (folder, exchange->folders)
        look_into(exchange, *folder, true);
    free_exchange(exchange);
    return NULL;
}

struct file_listener *file_listener_create(const char *contact, char *const *folders, size_t count)
{
    int line[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, line) != 0)
        return NULL;
    struct exchange *exchange = xcalloc(1, sizeof *exchange);
    exchange->line = line[1];
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(exchange->folders, file_link_folder(folders[i], contact));
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, serve_folders, exchange);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        free_exchange(exchange);
        close(line[0]);
        return NULL;
    }
    pthread_detach(thread);
    struct file_listener *listener = xcalloc(1, sizeof *listener);
    listener->line = line[0];
    return listener;
}

void file_listener_destroy(struct file_listener *listener)
{
    if (!listener)
        return;
    shutdown(listener->line, SHUT_WR);
    poll(&(struct pollfd){listener->line, POLLRDHUP, 0}, 1, CLEANING_MS);
    for (int socket; (socket = file_listener_accept(listener)) >= 0;)
        close(socket);
    close(listener->line);
    free(listener);
}

int file_listener_descriptor(const struct file_listener *listener)
{
    return listener ? listener->line : -1;
}

int file_listener_accept(const struct file_listener *listener)
{
    int socket;
    return recv(listener->line, &socket, sizeof socket, MSG_DONTWAIT) == sizeof socket ? socket
                                                                                       : -1;
}
