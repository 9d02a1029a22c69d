/* A view of the file systems in which every path works as before, but all changes go to a layer of
 * our own. It is a mount namespace, within a user namespace unless we are root, with overlayfs over
 * what can be written. What cannot be covered is read-only there. */
#pragma once

#include "base/janitor.h"
#include "base/mounts.h"
#include "strategies/tuning/placeholders.h"

#include <time.h>

#define VIEW_MEMORY "/dev/shm"

/* The view is made by mounting these in turn, each on its path. */
struct cover {
    enum {
        COVER_OVERLAY,  /* the folder, under its part of the layer */
        COVER_COPY,     /* its part of the layer alone, which starts as a copy of the folder */
        COVER_ORIGINAL, /* what is there outside the view, read-only if it holds files */
    } kind;
    const char *path;
    unsigned long flags;
};

/* Shows the real `source` at `target`. */
struct passage {
    const char *source, *target;
    bool read_only;
};

struct view {
    struct janitor disk, memory; /* the second has the changes of VIEW_MEMORY, if there is one */
    const char *here;            /* the current folder */
    const char *layer;           /* with a folder for each cover, named by its index */
    const char *origin;          /* a saved layer without changes */
    const char *own;             /* a folder that is the same inside and outside */
    bool privileged;             /* we are the machine's root */
    bool durable;                /* fsync reaches the disk in the next command */
    VEC(struct cover) covers;
    VEC(struct passage) passages;
    const char *source; /* the saved layer that was restored last */
    struct timespec restored, marked;
    struct arena arena;
};

/* `named` are words, ending with NULL, among which may be paths that commands will write. Fails,
 * with the reason, if this system allows no view. It must be closed either way. */
int view_open(struct view *view, const char *const *named, struct error *error);
void view_close(struct view *view);

/* Moves this process, which must have one thread, into the view. The layer outlasts it. Only one
 * view_enter may be in effect at a time. */
int view_enter(const struct view *view, struct error *error);

/* Returns what the function returns in a child process within the view. */
typedef int view_function(const void *argument, struct error *error);
int view_call(const struct view *view, view_function *function, const void *argument,
              struct error *error);

/* Whether this process is in the view that has this `own` folder. */
bool view_is_entered(const char *own);

/* Copies the layer into a new folder, and returns that, or NULL. */
const char *view_save(struct view *view, struct error *error);

/* Discards all changes but those in a saved layer. */
int view_restore(struct view *view, const char *saved, struct error *error);

struct written_file {
    const char *name;    /* the user's: relative to the current folder if below it, else absolute */
    const char *content; /* where it can be read */
};

typedef VEC(struct written_file) written_list;

/* The regular files that were written since view_mark or view_restore, by name within a cover. */
void view_mark(struct view *view);
written_list view_written(const struct view *view, struct arena *arena);

/* Copies into a saved layer the large originals that were written, so that the next command does
 * not spend its own time on that. */
void view_anticipate(struct view *view, const char *saved);

/* For view_*.c and parcel.c */

void view_plan(struct view *view);
void view_plan_copy(struct view *view, const char *folder);
int view_seed(struct view *view, const char *const *named, struct error *error);

/* The folder in a layer of the cover with that index. */
const char *view_part(const struct view *view, const char *layer, size_t cover,
                      struct arena *arena);

/* Whether a folder of a layer takes the place of the original, rather than adding to it. */
bool view_hides_original(const char *place);

/* The index of the last cover that holds the path, or -1. */
long view_cover_of(const struct view *view, const char *path);
