#include "agents/wire/file_link.h"

#include "agents/wire/spool.h"
#include "base/alloc.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_LIMIT = 64 << 10, READ_AT_ONCE = 4 * CHUNK_LIMIT, FREED_AT_ONCE = 1 << 20 };
/* Each side writes at least every so many seconds, so a much longer silence means that it is gone.
 */
static const double HEARTBEAT = 10, LONGEST_SILENCE = 120;
static const double SHORTEST_PAUSE = 2e-4, LONGEST_PAUSE = 0.025, PAUSE_SHARE = 0.25;

char *file_link_folder(const char *shared, const char *contact)
{
    return xprintf("%s/.sounder-%.*s", shared, (int)strcspn(contact, ","), contact);
}

/* NFS remembers that a name was missing until its parent is opened again. */
int file_link_open_folder(const char *folder)
{
    char *above = xprintf("%.*s/", (int)(strrchr(folder, '/') - folder), folder);
    int parent = open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent >= 0)
        close(parent);
    free(above);
    int opened = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (opened < 0 || (fstat(opened, &status) == 0 && status.st_uid == geteuid() &&
                       !(status.st_mode & (S_IWGRP | S_IWOTH))))
        return opened;
    close(opened);
    return -1;
}

static bool create(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return file >= 0 && close(file) == 0;
}

/* The agent makes both files, last the one that the engine looks for. */
int file_link_start(struct file_link *link, const char *stem, bool engine)
{
    *link = (struct file_link){.link.socket = -1,
                               .inbox = xprintf("%s%s", stem, engine ? TO_ENGINE : TO_AGENT),
                               .outbox = xprintf("%s%s", stem, engine ? TO_AGENT : TO_ENGINE),
                               .heard = clock_now(),
                               .spoke = -INFINITY,
                               .active = clock_now()};
    int ends[2];
    if ((!engine && !(create(link->inbox) && create(link->outbox))) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    link->link.socket = ends[0];
    return ends[1];
}

/* A chunk ends with a spare byte, so that a heartbeat is not empty. */
static bool write_outbox(struct file_link *link)
{
    struct bytes *waiting = &link->link.in, chunks = {0}, chunk = {0};
    for (size_t done = 0; !chunks.size || done < waiting->size; done += CHUNK_LIMIT) {
        chunk.size = 0;
        if (waiting->size)
            bytes_put(&chunk, waiting->data + done,
                      waiting->size - done < CHUNK_LIMIT ? waiting->size - done : CHUNK_LIMIT);
        bytes_put(&chunk, "", 1);
        spool_put_chunk(&chunks, wire_blob(&chunk));
    }
    int file = open(link->outbox, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    bool written = file >= 0 && write(file, chunks.data, chunks.size) == (ssize_t)chunks.size;
    written &= file >= 0 && close(file) == 0;
    link->spoke = clock_now();
    link->active = waiting->size ? link->spoke : link->active;
    waiting->size = 0;
    bytes_free(&chunks);
    bytes_free(&chunk);
    return written;
}

/* Where the file system can, what has been read takes no more space. */
static void free_space(struct file_link *link)
{
    link->freed = link->taken - link->taken % FREED_AT_ONCE;
    int file = open(link->inbox, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return;
    fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, link->freed);
    close(file);
}

/* A chunk that is not whole, or has zeros where its data are still on their way, is read again. */
static bool read_inbox(struct file_link *link)
{
    int file = open(link->inbox, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return errno != ENOENT && errno != ESTALE;
    uint8_t data[READ_AT_ONCE];
    ssize_t size = pread(file, data, sizeof data, link->taken);
    close(file);
    struct reader rest = {.data = data, .size = size > 0 ? (size_t)size : 0}, contents;
    off_t end = link->taken + (off_t)rest.size;
    while (spool_take_chunk(&rest, &contents) == SPOOL_WHOLE) {
        bytes_put(&link->link.out, contents.data, contents.size - 1);
        link->taken = end - (off_t)rest.size;
        link->heard = clock_now();
        link->active = contents.size > 1 ? link->heard : link->active;
    }
    if (link->taken >= link->freed + FREED_AT_ONCE)
        free_space(link);
    return true;
}

bool file_link_pump(struct file_link *link)
{
    link_receive(&link->link);
    bool alive = true;
    if (link->link.in.size || clock_now() > link->spoke + HEARTBEAT)
        alive = write_outbox(link);
    if (link->link.out.size >= READ_AT_ONCE) /* our own side is slow to take it */
        link->heard = clock_now();
    else
        alive &= read_inbox(link);
    link_flush(&link->link);
    return alive && !link->link.broken && clock_now() < link->heard + LONGEST_SILENCE;
}

double file_link_pause(const struct file_link *link)
{
    return fmin(fmax(PAUSE_SHARE * (clock_now() - link->active), SHORTEST_PAUSE), LONGEST_PAUSE);
}

void file_link_close(struct file_link *link)
{
    if (!link->inbox)
        return;
    unlink(link->inbox);
    unlink(link->outbox);
    link_close(&link->link);
    free(link->inbox);
    free(link->outbox);
    link->inbox = link->outbox = NULL;
}
