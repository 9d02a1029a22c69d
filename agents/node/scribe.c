#include "agents/node/scribe.h"

#include "agents/wire/machine.h"
#include "base/alloc.h"
#include "base/clock.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static const double PATIENCE = 600; /* for a file system that hangs; nobody waits for the agent */

struct scribe {
    struct link link;
    struct link chunk; /* it only queues */
    char *folder, *name;
    int file;
    size_t written;
    bool failed;
};

/* A folder that hands its group on, and that others cannot list, is read by that group. */
static int open_file(const struct scribe *scribe)
{
    struct stat folder;
    bool shared = stat(scribe->folder, &folder) == 0 && folder.st_mode & S_ISGID &&
                  folder.st_mode & S_ISVTX && !(folder.st_mode & S_IROTH);
    char *path = xprintf("%s/%s", scribe->folder, scribe->name);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    if (file >= 0 && shared)
        fchmod(file, 0640);
    free(path);
    return file;
}

/* Later chunks build on earlier ones, so none is written after one that has failed. */
static void write_chunk(struct scribe *scribe)
{
    struct bytes out = {0};
    if (!scribe->written && !scribe->failed) {
        scribe->file = open_file(scribe);
        bytes_put(&out, SPOOL_MAGIC, strlen(SPOOL_MAGIC));
    }
    spool_put_chunk(&out, wire_blob(&scribe->chunk.out));
    if (!scribe->failed && scribe->chunk.out.size) {
        scribe->failed = scribe->written + out.size > SPOOL_LIMIT ||
                         write(scribe->file, out.data, out.size) != (ssize_t)out.size;
        if (!scribe->failed)
            scribe->written += out.size;
        else if (ftruncate(scribe->file, (off_t)scribe->written) != 0)
            scribe->written = 0;
    }
    scribe->chunk.out.size = 0;
    bytes_free(&out);
}

static void *take_dictation(void *context)
{
    struct scribe *scribe = context;
    struct link *link = &scribe->link;
    wire_put_opening(&scribe->chunk, &(struct wire_opening){scribe->name, machine_name()});
    while (!link->broken) {
        poll(&(struct pollfd){.fd = link->socket, .events = POLLIN}, 1, -1);
        link_receive(link);
        enum wire_type type;
        struct wire_ping ping;
        size_t start = 0;
        for (struct reader frame; link_next(link, WIRE_LIMIT, &type, &frame); start = link->taken) {
            if (type != WIRE_TYPE_ping || !wire_get_ping(frame, &ping)) {
                bytes_put(&scribe->chunk.out, link->in.data + start, link->taken - start);
                continue;
            }
            write_chunk(scribe);
            wire_put_pong(link, &(struct wire_pong){ping.sent, clock_seconds(CLOCK_REALTIME)});
            link_flush(link);
        }
    }
    wire_put_closing(&scribe->chunk, &(struct wire_closing){clock_seconds(CLOCK_REALTIME)});
    write_chunk(scribe);
    close(scribe->file);
    link_close(link); /* the process ends now, which frees the rest */
    return NULL;
}

void scribe_start(struct link *link, const char *folder, struct spool_name name)
{
    static struct scribe scribe;
    int ends[2] = {-1, -1};
    bool made = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    scribe = (struct scribe){.link.socket = ends[1],
                             .chunk.socket = -1,
                             .folder = xstrdup(folder),
                             .name = spool_name_write(name),
                             .file = -1};
    pthread_t thread;
    *link = (struct link){.socket = ends[0],
                          .broken =
                              !made || pthread_create(&thread, NULL, take_dictation, &scribe) != 0};
}

void scribe_finish(struct link *link)
{
    for (double end = clock_now() + PATIENCE; !link->broken && clock_now() < end;) {
        link_flush(link);
        if (!link->out.size)
            shutdown(link->socket, SHUT_WR);
        poll(&(struct pollfd){link->socket, (short)(POLLIN | (link->out.size ? POLLOUT : 0)), 0}, 1,
             100);
        link_receive(link);
    }
}
