#include "strategies/tuning/parcel.h"

#include "base/tree.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A parcel has a list of changes, each a letter and a path that ends with a zero byte. The file or
 * link of the nth is called n. */
enum { REMOVED = 'r', FOLDER = 'd', FILE_OR_LINK = 'f' };

struct packer {
    const struct view *view;
    bool all;
    const char *parcel, *part, *origin, *top;
    FILE *list;
    size_t count;
    int failure; /* as errno */
    struct arena arena;
};

static void note(struct packer *packer, char change, const char *name)
{
    fprintf(packer->list, "%c%s%s%c", change, packer->top, name, 0);
    packer->count++;
}

static bool belongs_to_node(const char *path)
{
    static const char *const sessions[] = {"ompi.*.[0-9]*", "prte.*.[0-9]*", "prterun.*.[0-9]*",
                                           "openmpi-sessions-*", "spmix_appdir_*"};
    for (size_t i = 0; i < COUNT_OF(sessions); i++)
        if (fnmatch(sessions[i], basename(path), 0) == 0)
            return true;
    return false;
}

static bool pack_entry(void *context, const char *path, const struct stat *status)
{
    struct packer *packer = context;
    const char *name = path + strlen(packer->part);
    struct stat seed;
    if (belongs_to_node(path))
        return false;
    bool seeded = lstat(arena_printf(&packer->arena, "%s%s", packer->origin, name), &seed) == 0 &&
                  seed.st_size == status->st_size &&
                  !memcmp(&seed.st_mtim, &status->st_mtim, sizeof seed.st_mtim);
    if (seeded || !(packer->all || tree_changed_since(status, packer->view->marked)))
        return true;
    /* overlayfs marks what was removed with a device. */
    if (S_ISCHR(status->st_mode) || (packer->all && view_hides_original(path)))
        note(packer, REMOVED, name);
    if (S_ISDIR(status->st_mode))
        note(packer, FOLDER, name);
    if (!S_ISREG(status->st_mode) && !S_ISLNK(status->st_mode))
        return true;
    const char *copy = arena_printf(&packer->arena, "%s/%zu", packer->parcel, packer->count);
    if (tree_copy_entry(path, copy) == 0)
        note(packer, FILE_OR_LINK, name);
    else if (errno != ENOENT && errno != EACCES)
        packer->failure = errno;
    return true;
}

int parcel_pack(const struct view *view, bool all, const char *parcel, struct error *error)
{
    struct packer packer = {view, all, parcel, .list = NULL};
    if (mkdir(parcel, S_IRWXU) == 0)
        packer.list = fopen(arena_printf(&packer.arena, "%s/list", parcel), "we");
    for (size_t i = 0; packer.list && i < view->covers.count; i++) {
        const char *top = view->covers.items[i].path;
        packer.top = top[1] ? top : "";
        packer.part = view_part(view, view->layer, i, &packer.arena);
        packer.origin = view_part(view, view->origin, i, &packer.arena);
        if (tree_contains(view->layer, packer.part))
            tree_walk(packer.part, pack_entry, &packer);
    }
    if (!packer.list || fclose(packer.list) != 0)
        packer.failure = errno;
    arena_free(&packer.arena);
    return packer.failure ? error_set(error, "cannot copy the changed files to %s: %s", parcel,
                                      strerror(packer.failure))
                          : 0;
}

/* A place that this node lacks or keeps read-only is another node's own. */
static bool apply(char change, const char *path, const char *content)
{
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    if (change == FOLDER && is_folder)
        return true;
    tree_remove(path);
    int result = change == FOLDER         ? mkdir(path, 0777)
                 : change == FILE_OR_LINK ? tree_copy_entry(content, path)
                                          : 0;
    return result == 0 || (errno != ENOSPC && errno != EDQUOT && errno != EIO);
}

int parcel_unpack(const char *parcel, struct error *error)
{
    char *name = xprintf("%s/list", parcel), *line = NULL;
    FILE *list = fopen(name, "re");
    bool applied = list;
    for (size_t size = 0, count = 0; applied && getdelim(&line, &size, 0, list) > 2; count++) {
        char *content = xprintf("%s/%zu", parcel, count);
        applied = apply(*line, line + 1, content);
        free(content);
    }
    if (!applied)
        error_set(error, "cannot take the changed files from %s: %s", parcel, strerror(errno));
    if (list)
        fclose(list);
    free(line);
    free(name);
    return applied ? 0 : -1;
}

struct unpacker {
    struct error *error;
    int result;
};

static bool unpack_entry(void *context, const char *path, const struct stat *status)
{
    (void)status;
    struct unpacker *unpacker = context;
    unpacker->result |= parcel_unpack(path, unpacker->error);
    return false;
}

int parcel_unpack_all(const char *folder, struct error *error)
{
    struct unpacker unpacker = {error, 0};
    tree_walk(folder, unpack_entry, &unpacker);
    return unpacker.result;
}
