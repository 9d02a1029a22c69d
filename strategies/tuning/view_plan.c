/* Decides what is mounted where. */
#include "strategies/tuning/view.h"

#include "base/tree.h"

#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

/* Larger files in a copied folder are shown read-only, as are all beyond the total. */
static const int64_t LARGEST_COPY = INT64_C(256) << 20, MOST_COPIED = INT64_C(1) << 30;

struct planner {
    struct view *view;
    mount_list mounts;
    unsigned long flags; /* of the mount at hand */
    bool copying;        /* the folder at hand */
    int64_t copied;
};

static void add(struct planner *planner, int kind, const char *path)
{
    struct view *view = planner->view;
    VEC_PUSH(view->covers, (struct cover){kind, arena_strdup(&view->arena, path), planner->flags});
}

static bool has_mount(const struct planner *planner, const char *path, bool below)
{
    VEC_EACH (mount, planner->mounts)
        if (tree_contains(path, mount->path) && below == (strcmp(path, mount->path) != 0))
            return true;
    return false;
}

static bool is_copied(struct planner *planner, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return S_ISLNK(status->st_mode);
    if (status->st_size > LARGEST_COPY || planner->copied + status->st_size > MOST_COPIED)
        return false;
    planner->copied += status->st_size;
    return true;
}

static void cover_folder(struct planner *planner, const char *path);

static bool cover_entry(void *context, const char *path, const struct stat *status)
{
    struct planner *planner = context;
    if (has_mount(planner, path, false))
        return false;
    if (planner->copying &&
        (!is_copied(planner, status) || (S_ISREG(status->st_mode) && access(path, R_OK) < 0)))
        add(planner, COVER_ORIGINAL, path);
    if (S_ISDIR(status->st_mode) && access(path, X_OK) == 0)
        cover_folder(planner, path);
    return false;
}

/* Only root may overlay a folder that has a mount below it. Others overlay its subfolders, and get
 * a copy of the rest if they could change it. */
static void cover_folder(struct planner *planner, const char *path)
{
    if (planner->view->privileged || !has_mount(planner, path, true)) {
        add(planner, COVER_OVERLAY, path);
        return;
    }
    bool outer = planner->copying;
    planner->copying = access(path, R_OK | W_OK) == 0;
    if (planner->copying)
        add(planner, COVER_COPY, path);
    tree_walk(path, cover_entry, planner);
    planner->copying = outer;
}

void view_plan(struct view *view)
{
    struct planner planner = {view, mounts_read(&view->arena), .copying = false};
    VEC_EACH (mount, planner.mounts) {
        struct stat status;
        long above = view_cover_of(view, mount->path);
        planner.flags = mount->flags;
        if (above >= 0 && view->covers.items[above].kind != COVER_ORIGINAL)
            add(&planner, COVER_ORIGINAL, mount->path);
        if (mount->holds_files && !(mount->flags & MS_RDONLY) && stat(mount->path, &status) == 0 &&
            S_ISDIR(status.st_mode))
            cover_folder(&planner, mount->path);
    }
    VEC_FREE(planner.mounts);
}

static bool copy_entry(void *context, const char *path, const struct stat *status)
{
    struct planner *planner = context;
    bool readable = S_ISLNK(status->st_mode) || access(path, R_OK) == 0;
    if (readable && S_ISDIR(status->st_mode) && !has_mount(planner, path, false) &&
        strcmp(path, planner->view->disk.folder) != 0)
        return true;
    if (!readable || !is_copied(planner, status))
        add(planner, COVER_ORIGINAL, path);
    return false;
}

void view_plan_copy(struct view *view, const char *folder)
{
    struct planner planner = {view, mounts_read(&view->arena), .copying = true};
    add(&planner, COVER_COPY, folder);
    tree_walk(folder, copy_entry, &planner);
    VEC_FREE(planner.mounts);
}

long view_cover_of(const struct view *view, const char *path)
{
    long at = (long)view->covers.count - 1;
    while (at >= 0 && !tree_contains(view->covers.items[at].path, path))
        at--;
    return at;
}

const char *view_part(const struct view *view, const char *layer, size_t cover, struct arena *arena)
{
    bool in_memory = layer == view->layer && view->memory.folder &&
                     view->covers.items[cover].kind == COVER_OVERLAY &&
                     tree_contains(VIEW_MEMORY, view->covers.items[cover].path);
    return in_memory ? arena_printf(arena, "%s/layer/%zu", view->memory.folder, cover)
                     : arena_printf(arena, "%s/%zu", layer, cover);
}
