#include "strategies/tuning/watcher.h"

#include <stdalign.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    READS = IN_ACCESS | IN_CLOSE_NOWRITE, /* a file that is mapped gives only the second */
    WRITES = IN_MODIFY | IN_CREATE | IN_MOVED_TO | IN_DELETE,
    MOST_WATCHES = 4000, /* all programs of a user may have as few as 8,192 together */
};

struct use {
    bool read, read_first, touched;
};

void watcher_open(struct watcher *watcher)
{
    *watcher = (struct watcher){.descriptor = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
}

void watcher_close(struct watcher *watcher)
{
    if (watcher->descriptor >= 0)
        close(watcher->descriptor);
    table_free(&watcher->folders);
    table_free_values(&watcher->uses);
    arena_free(&watcher->arena);
}

void watcher_begin(struct watcher *watcher, const char *top, const struct survey *survey)
{
    watcher->lossy |= survey->partial || survey->folders.count > MOST_WATCHES;
    for (size_t i = 0; i < survey->folders.count && i < MOST_WATCHES; i++) {
        char *folder = arena_strdup(&watcher->arena, survey->folders.items[i]);
        int watch =
            inotify_add_watch(watcher->descriptor,
                              arena_printf(&watcher->arena, "%s/%s", top, folder), READS | WRITES);
        watcher->lossy |= watch < 0;
        table_put(&watcher->folders, (uint64_t)watch, folder);
    }
    watcher_attend(watcher);
    TABLE_EACH (struct use, use, watcher->uses)
        *use = (struct use){.read = use->read};
}

static void take(struct watcher *watcher, const struct inotify_event *event)
{
    const char *folder = table_get(&watcher->folders, (uint64_t)event->wd);
    watcher->lossy |= (event->mask & IN_Q_OVERFLOW) != 0;
    if (!folder || !event->len || event->mask & IN_ISDIR)
        return;
    char *path = xprintf("%s%s", folder, event->name);
    struct use *use = table_ensure(&watcher->uses, survey_key(path), sizeof *use);
    bool reads = event->mask & READS;
    *use = (struct use){use->read || reads, use->touched ? use->read_first : reads, true};
    free(path);
}

void watcher_attend(void *context)
{
    enum { MOST_READS = 256 }; /* more than the queue holds; a busy program must not keep us here */
    struct watcher *watcher = context;
    alignas(struct inotify_event) char buffer[1 << 15];
    ssize_t size;
    for (int i = 0; i < MOST_READS && (size = read(watcher->descriptor, buffer, sizeof buffer)) > 0;
         i++) {
        for (const char *at = buffer; at < buffer + size;) {
            const struct inotify_event *event = (const void *)at;
            take(watcher, event);
            at += sizeof *event + event->len;
        }
    }
}

bool watcher_read(const struct watcher *watcher, uint64_t key)
{
    const struct use *use = table_get(&watcher->uses, key);
    return use && use->read;
}

bool watcher_read_first(const struct watcher *watcher, uint64_t key)
{
    const struct use *use = table_get(&watcher->uses, key);
    return use && use->read_first;
}
