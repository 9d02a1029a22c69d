/* Makes the namespaces and the mounts. */
#include "strategies/tuning/view.h"

#include "base/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool write_text(const char *path, const char *text)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool written = file >= 0 && write(file, text, strlen(text)) > 0;
    if (file >= 0)
        close(file);
    return written;
}

static int leave_namespace(struct arena *arena, struct error *error)
{
    const char *user = arena_printf(arena, "%u %u 1", geteuid(), geteuid());
    const char *group = arena_printf(arena, "%u %u 1", getegid(), getegid());
    if (unshare(CLONE_NEWNS) < 0 &&
        (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 || !write_text("/proc/self/setgroups", "deny") ||
         !write_text("/proc/self/uid_map", user) || !write_text("/proc/self/gid_map", group)))
        return error_set(error, "this system allows no user namespace (%s)", strerror(errno));
    return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0
               ? error_set(error, "this system allows no mounts in a namespace (%s)",
                           strerror(errno))
               : 0;
}

static int show(const char *source, const char *target)
{
    return mount(source, target, NULL, MS_BIND | MS_REC, NULL);
}

/* Our own folders become mounts of their own first, and so stay writable. */
static int forbid_writes(const struct view *view, struct arena *arena, struct error *error)
{
    mount_list mounts = mounts_read(arena);
    int result = mounts.count && strcmp(mounts.items[0].path, "/") == 0
                     ? 0
                     : error_set(error, "/proc/self/mountinfo does not list the root folder");
    if (show(view->disk.folder, view->disk.folder) < 0 ||
        (view->memory.folder && show(view->memory.folder, view->memory.folder) < 0))
        result = error_set(error, "cannot mount %s (%s)", view->disk.folder, strerror(errno));
    VEC_EACH (passage, view->passages) {
        const char *held = arena_printf(arena, "%s/work/passage%td", view->disk.folder,
                                        passage - view->passages.items);
        struct stat status;
        if (passage->read_only)
            continue;
        if (stat(passage->source, &status) < 0 ||
            (S_ISDIR(status.st_mode) ? mkdir(held, S_IRWXU) : mknod(held, S_IFREG, 0)) < 0 ||
            show(passage->source, held) < 0)
            result = error_set(error, "cannot mount %s (%s)", passage->source, strerror(errno));
    }
    VEC_EACH (each, mounts)
        if (each->holds_files && !(each->flags & MS_RDONLY) &&
            mount(NULL, each->path, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | each->flags, NULL) < 0)
            result = error_set(error, "cannot make %s read-only (%s)", each->path, strerror(errno));
    VEC_FREE(mounts);
    return result;
}

/* Descriptors stand for the folders, whose names may hold commas and colons. Unless it is volatile,
 * an overlay syncs the whole file system of its layer when it goes. */
static void overlay(const struct view *view, size_t index, const char *target, struct arena *arena)
{
    const struct cover *cover = &view->covers.items[index];
    const char *upper = view_part(view, view->layer, index, arena);
    const char *work = arena_printf(
        arena, "%s/work/%zu",
        tree_contains(view->disk.folder, upper) ? view->disk.folder : view->memory.folder, index);
    mkdir(work, S_IRWXU);
    int folders[] = {open(cover->path, O_PATH | O_CLOEXEC), open(upper, O_PATH | O_CLOEXEC),
                     open(work, O_PATH | O_CLOEXEC)};
    const char *options = arena_printf(
        arena, "lowerdir=/proc/self/fd/%d,upperdir=/proc/self/fd/%d,workdir=/proc/self/fd/%d,%s",
        folders[0], folders[1], folders[2],
        view->privileged ? "index=off,metacopy=off,redirect_dir=on" : "userxattr");
    bool durable = view->durable && view_cover_of(view, view->here) == (long)index;
    if (durable || mount("overlay", target, "overlay", cover->flags,
                         arena_printf(arena, "%s,volatile", options)) < 0)
        mount("overlay", target, "overlay", cover->flags, options);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (folders[i] >= 0)
            close(folders[i]);
}

/* Nobody listens at a socket that is seen through an overlay, and MUNGE or sssd may be needed. */
static void show_sockets(const char *root, struct arena *arena)
{
    FILE *file = fopen("/proc/net/unix", "re");
    char *line = NULL;
    for (size_t size = 0; file && getline(&line, &size, file) > 0;) {
        line[strcspn(line, "\n")] = 0;
        char *name = strstr(line, " /"), *path = name ? realpath(name + 1, NULL) : NULL;
        const char *target = arena_printf(arena, "%s%s", root, path ? path : "");
        struct stat outside, inside;
        if (path && stat(path, &outside) == 0 && S_ISSOCK(outside.st_mode) &&
            lstat(target, &inside) == 0 && S_ISSOCK(inside.st_mode))
            show(path, target);
        free(path);
    }
    if (file)
        fclose(file);
    free(line);
}

/* A cover that fails leaves the original, which is read-only by now. */
static int mount_covers(const struct view *view, const char *root, struct arena *arena,
                        struct error *error)
{
    if (mkdir(root, S_IRWXU) < 0 || show(root, root) < 0 ||
        mount(NULL, root, NULL, MS_UNBINDABLE, NULL) < 0 || show("/", root) < 0)
        return error_set(error, "cannot mount the root folder (%s)", strerror(errno));
    for (size_t i = 0; i < view->covers.count; i++) {
        const struct cover *cover = &view->covers.items[i];
        const char *target = arena_printf(arena, "%s%s", root, cover->path);
        if (cover->kind == COVER_OVERLAY)
            overlay(view, i, target, arena);
        else
            show(cover->kind == COVER_COPY ? view_part(view, view->layer, i, arena) : cover->path,
                 target);
    }
    show_sockets(root, arena);
    VEC_EACH (passage, view->passages) {
        const char *target = arena_printf(arena, "%s%s", root, passage->target);
        const char *held = arena_printf(arena, "%s/work/passage%td", view->disk.folder,
                                        passage - view->passages.items);
        /* A copied folder lacks what was made after the copy. */
        if (access(target, F_OK) < 0)
            mkdir(target, S_IRWXU);
        if (show(passage->read_only ? passage->source : held, target) < 0)
            return error_set(error, "cannot mount on %s (%s)", passage->target, strerror(errno));
    }
    return 0;
}

/* pivot_root refuses to leave an initial RAM disk, on which nodes without disks run. */
static int change_root(const char *root, const char *here, struct error *error)
{
    if (chdir(root) < 0 ||
        (syscall(SYS_pivot_root, ".", ".") == 0 ? umount2(".", MNT_DETACH) : chroot(".")) < 0 ||
        chdir(here) < 0)
        return error_set(error, "cannot enter %s in a namespace (%s)", here, strerror(errno));
    return 0;
}

static void renew_work(const char *folder, struct arena *arena)
{
    if (!folder)
        return;
    const char *work = arena_printf(arena, "%s/work", folder);
    tree_remove(work);
    mkdir(work, S_IRWXU);
}

int view_enter(const struct view *view, struct error *error)
{
    struct arena arena = {0};
    const char *root = arena_printf(&arena, "%s/work/root", view->disk.folder);
    renew_work(view->disk.folder, &arena);
    renew_work(view->memory.folder, &arena);
    bool failed = leave_namespace(&arena, error) < 0 || forbid_writes(view, &arena, error) < 0 ||
                  mount_covers(view, root, &arena, error) < 0 ||
                  change_root(root, view->here, error) < 0;
    arena_free(&arena);
    return failed ? -1 : 0;
}
