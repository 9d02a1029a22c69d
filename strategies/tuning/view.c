#include "strategies/tuning/view.h"

#include "base/tree.h"

#include <errno.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* Network file systems and overlays cannot hold a layer. */
static const char *local_folder(void)
{
    static const uint32_t kinds[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                     F2FS_SUPER_MAGIC, TMPFS_MAGIC};
    const char *const folders[] = {getenv("TMPDIR"), P_tmpdir, "/var/tmp", VIEW_MEMORY};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        struct statfs system;
        if (!folders[i] || access(folders[i], W_OK) < 0 || statfs(folders[i], &system) < 0)
            continue;
        for (size_t k = 0; k < COUNT_OF(kinds); k++)
            if ((uint32_t)system.f_type == kinds[k])
                return folders[i];
    }
    return P_tmpdir;
}

/* As view_call, but outside of any view if that is NULL. */
static int in_child(const struct view *view, view_function *function, const void *argument,
                    struct error *error)
{
    struct outcome {
        int result;
        struct error error;
    } *outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED)
        return error_set(error, "there is no memory left");
    outcome->result = error_set(&outcome->error, "a process that tries a namespace does not live");
    pid_t child = fork();
    if (child == 0) {
        if (!view || view_enter(view, &outcome->error) == 0)
            outcome->result = function(argument, &outcome->error);
        _exit(0);
    }
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    int result = outcome->result;
    error_set(error, "%s", outcome->error.text);
    munmap(outcome, sizeof *outcome);
    return result;
}

int view_call(const struct view *view, view_function *function, const void *argument,
              struct error *error)
{
    return in_child(view, function, argument, error);
}

bool view_is_entered(const char *own)
{
    char *mark = xprintf("%s/inside/inside", own);
    bool entered = access(mark, F_OK) == 0;
    free(mark);
    return entered;
}

/* The root of a container's user namespace has no more rights to mounts than a user. */
static int try_privilege(const void *unused, struct error *error)
{
    (void)unused, (void)error;
    char map[256] = "";
    FILE *file = fopen("/proc/self/uid_map", "re");
    bool contained = file && fgets(map, sizeof map, file) && !strstr(map, " 4294967295");
    if (file)
        fclose(file);
    return contained ? -1 : unshare(CLONE_NEWNS);
}

enum { NOT_COVERED = 1 };

static int try_view(const void *argument, struct error *error)
{
    const struct view *view = argument;
    bool writable = access(view->here, W_OK) == 0, has_temporary = access(P_tmpdir, W_OK) == 0;
    if (view_enter(view, error) < 0)
        return -1;
    if (has_temporary && access(P_tmpdir, W_OK) < 0)
        return error_set(error, "this system allows no overlay of " P_tmpdir
                                "; users need Linux 5.11 for that");
    if (!writable || access(view->here, W_OK) == 0)
        return 0;
    error_set(error, "%s can be neither overlaid nor copied", view->here);
    return NOT_COVERED;
}

static int start(struct view *view, const char *const *named, struct error *error)
{
    tree_remove(view->origin);
    mkdir(view->origin, S_IRWXU);
    if (view_seed(view, named, error) < 0 || view_restore(view, view->origin, error) < 0)
        return -1;
    return in_child(NULL, try_view, view, error);
}

int view_open(struct view *view, const char *const *named, struct error *error)
{
    *view = (struct view){0};
    char *here = realpath(".", NULL);
    view->here = arena_strdup(&view->arena, here);
    free(here);
    if (!view->here)
        return error_set(error, "the current folder has no path (%s)", strerror(errno));
    if (janitor_create(&view->disk, local_folder(), error) < 0)
        return -1;
    janitor_create(&view->memory, VIEW_MEMORY, NULL);
    view->layer = arena_printf(&view->arena, "%s/layer", view->disk.folder);
    view->origin = arena_printf(&view->arena, "%s/origin", view->disk.folder);
    view->own = arena_printf(&view->arena, "%s/own", view->disk.folder);
    mkdir(view->own, S_IRWXU);
    const char *inside = arena_printf(&view->arena, "%s/inside", view->own);
    mkdir(inside, S_IRWXU);
    VEC_PUSH(view->passages, (struct passage){view->own, view->own, false});
    VEC_PUSH(view->passages, (struct passage){view->own, inside, true});
    view->privileged = in_child(NULL, try_privilege, NULL, NULL) == 0;
    view_plan(view);
    int result = start(view, named, error);
    if (result == NOT_COVERED) {
        view_plan_copy(view, view->here);
        result = start(view, named, error);
    }
    return result ? -1 : 0;
}

void view_close(struct view *view)
{
    janitor_close(&view->memory);
    janitor_close(&view->disk);
    VEC_FREE(view->covers);
    VEC_FREE(view->passages);
    arena_free(&view->arena);
}

static int fail_to_copy(const struct view *view, struct error *error)
{
    return error_set(error, "cannot copy files in %s: %s; set TMPDIR", view->disk.folder,
                     strerror(errno));
}

/* Copies the parts that a view keeps in memory from a saved layer, or into one. */
static int mirror_memory(struct view *view, const char *saved, bool saving)
{
    struct arena arena = {0};
    int result = 0;
    if (view->memory.folder)
        mkdir(arena_printf(&arena, "%s/layer", view->memory.folder), S_IRWXU);
    for (size_t i = 0; !result && i < view->covers.count; i++) {
        const char *part = view_part(view, view->layer, i, &arena);
        const char *copy = view_part(view, saved, i, &arena);
        if (!tree_contains(view->layer, part) && access(copy, F_OK) == 0)
            result = tree_mirror(saving ? part : copy, saving ? copy : part, view->restored);
    }
    arena_free(&arena);
    return result;
}

const char *view_save(struct view *view, struct error *error)
{
    char *saved = arena_printf(&view->arena, "%s/saved-XXXXXX", view->disk.folder);
    if (mkdtemp(saved) && tree_mirror(view->layer, saved, view->restored) == 0 &&
        mirror_memory(view, saved, true) == 0)
        return saved;
    fail_to_copy(view, error);
    tree_remove(saved);
    return NULL;
}

int view_restore(struct view *view, const char *saved, struct error *error)
{
    /* Two saved layers may have files of the same size and time. */
    if (saved != view->source)
        view->restored = (struct timespec){0};
    view->source = NULL;
    if (tree_mirror(saved, view->layer, view->restored) < 0 ||
        mirror_memory(view, saved, false) < 0)
        return fail_to_copy(view, error);
    view->source = saved;
    view->restored = view->marked = tree_now();
    return 0;
}

void view_mark(struct view *view)
{
    view->marked = tree_now();
}

struct listing {
    const struct view *view;
    const char *part, *top;
    written_list files;
    struct arena *arena;
};

static bool list_if_written(void *context, const char *path, const struct stat *status)
{
    struct listing *listing = context;
    const char *here = listing->view->here;
    if (!S_ISREG(status->st_mode) || !tree_changed_since(status, listing->view->marked))
        return true;
    const char *name =
        arena_printf(listing->arena, "%s%s", listing->top, path + strlen(listing->part));
    name += !tree_contains(here, name) ? 0 : here[1] ? strlen(here) + 1 : 1;
    VEC_PUSH(listing->files, (struct written_file){name, arena_strdup(listing->arena, path)});
    return true;
}

written_list view_written(const struct view *view, struct arena *arena)
{
    struct listing listing = {view, .arena = arena};
    for (size_t i = 0; i < view->covers.count; i++) {
        const char *top = view->covers.items[i].path;
        listing.top = top[1] ? top : "";
        listing.part = view_part(view, view->layer, i, arena);
        tree_walk(listing.part, list_if_written, &listing);
    }
    return listing.files;
}
