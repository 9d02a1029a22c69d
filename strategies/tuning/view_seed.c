/* Puts into a saved layer what overlayfs could not copy there by itself, or only at the command's
 * expense. In a user namespace it refuses all that has another owner or group than ours. */
#include "strategies/tuning/view.h"

#include "base/hash.h"
#include "base/table.h"
#include "base/tree.h"

#include <errno.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MOST_ENTRIES = 50000, LARGE_FILE = 1 << 20 };
static const int64_t MOST_SEEDED = INT64_C(1) << 30, MOST_SEEDED_AROUND = INT64_C(64) << 20;

struct foreign_file {
    const char *path;
    int64_t size;
};

struct seeder {
    struct view *view;
    const char *layer;
    long cover;        /* that is being copied */
    word_list folders; /* that are to be looked through */
    struct table seen;
    VEC(struct foreign_file) files;
    size_t entries, next_folder;
    int failure; /* as errno */
    struct arena arena;
};

static const char *place_of(struct seeder *seeder, long cover, const char *path)
{
    const char *top = seeder->view->covers.items[cover].path;
    return arena_printf(&seeder->arena, "%s%s",
                        view_part(seeder->view, seeder->layer, (size_t)cover, &seeder->arena),
                        strcmp(top, path) ? path + (top[1] ? strlen(top) : 0) : "");
}

bool view_hides_original(const char *place)
{
    static const char *const marks[] = {"trusted.overlay.opaque", "trusted.overlay.redirect",
                                        "user.overlay.opaque"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (lgetxattr(place, marks[i], NULL, 0) >= 0)
            return true;
    return false;
}

/* The copy is ours, so its owner gets the rights that we have to the original. */
static bool copy(const char *path, const char *place)
{
    struct stat status;
    if (lstat(path, &status) < 0 || tree_copy_entry(path, place) < 0)
        return false;
    if (geteuid() == 0 || status.st_uid == geteuid() || S_ISLNK(status.st_mode))
        return true;
    return chmod(place, (status.st_mode & ~(mode_t)(S_IFMT | S_IRWXU | S_ISUID)) | S_IRUSR |
                            (access(path, W_OK) ? 0 : S_IWUSR) |
                            (access(path, X_OK) ? 0 : S_IXUSR)) == 0;
}

/* Copies the entry and the folders above it, unless they are there. Returns whether more can be put
 * below it. */
static bool seed(struct seeder *seeder, long cover, const char *path)
{
    const char *place = place_of(seeder, cover, path);
    bool is_top = strcmp(path, seeder->view->covers.items[cover].path) == 0;
    char *parent = arena_strdup(&seeder->arena, path), *slash = strrchr(parent, '/');
    slash[slash == parent] = 0;
    struct stat status;
    if (!is_top && !seed(seeder, cover, parent))
        return false;
    if (lstat(place, &status) == 0)
        return S_ISDIR(status.st_mode) && !view_hides_original(place);
    const char *above = is_top ? seeder->layer : place_of(seeder, cover, parent);
    if (stat(above, &status) < 0 || chmod(above, status.st_mode | S_IRWXU) < 0)
        return false;
    bool copied = copy(path, place);
    if (!copied && (errno == ENOSPC || errno == EDQUOT))
        seeder->failure = errno;
    chmod(above, status.st_mode);
    return copied;
}

static void seed_overlaid(struct seeder *seeder, const char *path)
{
    long cover = view_cover_of(seeder->view, path);
    if (cover >= 0 && seeder->view->covers.items[cover].kind == COVER_OVERLAY)
        seed(seeder, cover, path);
}

/* What a later cover will be mounted on needs no content. */
static bool copy_entry(void *context, const char *path, const struct stat *status)
{
    struct seeder *seeder = context;
    if (view_cover_of(seeder->view, path) == seeder->cover)
        return seed(seeder, seeder->cover, path);
    const char *place = place_of(seeder, seeder->cover, path);
    if (S_ISDIR(status->st_mode))
        seed(seeder, seeder->cover, path);
    else
        mknod(place, S_IFREG | S_IRUSR, 0);
    return false;
}

static void consider_named(struct seeder *seeder, const char *word);

static bool consider(void *context, const char *path, const struct stat *status)
{
    struct seeder *seeder = context;
    uint64_t key = hash_text(0, path);
    if (++seeder->entries > MOST_ENTRIES || table_get(&seeder->seen, key) ||
        tree_contains(seeder->view->disk.folder, path))
        return false;
    table_put(&seeder->seen, key, seeder);
    bool foreign = status->st_uid != geteuid() || status->st_gid != getegid();
    if (S_ISLNK(status->st_mode))
        consider_named(seeder, path);
    else if (access(path, W_OK) < 0)
        return false;
    else if (S_ISREG(status->st_mode) && foreign)
        VEC_PUSH(seeder->files,
                 (struct foreign_file){arena_strdup(&seeder->arena, path), status->st_size});
    if (S_ISDIR(status->st_mode))
        VEC_PUSH(seeder->folders, arena_strdup(&seeder->arena, path));
    if (S_ISDIR(status->st_mode) && foreign)
        seed_overlaid(seeder, path);
    return false;
}

/* Seeds the folder that the word names or would lie in. Returns the real path, if there is one. */
static char *seed_folder_of(struct seeder *seeder, const char *word)
{
    char *path = realpath(word, NULL), *parent = arena_strdup(&seeder->arena, path ? path : word);
    char *slash = strrchr(parent, '/');
    struct stat status;
    if (slash && (stat(parent, &status) < 0 || !S_ISDIR(status.st_mode)))
        slash[1] = 0;
    char *folder = slash ? realpath(parent, NULL) : NULL;
    if (folder && (access(folder, W_OK) == 0 || access(word, W_OK) == 0))
        seed_overlaid(seeder, folder);
    free(folder);
    return path;
}

static void consider_named(struct seeder *seeder, const char *word)
{
    char *path = seed_folder_of(seeder, word);
    struct stat status;
    if (path && stat(path, &status) == 0)
        consider(seeder, path, &status);
    free(path);
}

static int by_size(const void *left, const void *right)
{
    int64_t a = ((const struct foreign_file *)left)->size;
    int64_t b = ((const struct foreign_file *)right)->size;
    return (a > b) - (a < b);
}

/* Looks through the folders that wait, the upper ones first, and seeds the smallest files. */
static void seed_considered(struct seeder *seeder, int64_t room)
{
    while (seeder->next_folder < seeder->folders.count && seeder->entries < MOST_ENTRIES)
        tree_walk(seeder->folders.items[seeder->next_folder++], consider, seeder);
    VEC_SORT(seeder->files, by_size);
    VEC_EACH (file, seeder->files)
        if ((room -= file->size) >= 0)
            seed_overlaid(seeder, file->path);
    seeder->files.count = 0;
}

static void seed_foreign(struct seeder *seeder, const char *const *named)
{
    static const char *const separators = " \t\n=,:;<>|&()'\"";
    free(seed_folder_of(seeder, "/tmp"));
    free(seed_folder_of(seeder, "/var/tmp"));
    for (char **variable = environ; *variable; variable++)
        if (strstr(*variable, "=/") && !strchr(*variable, ':'))
            free(seed_folder_of(seeder, strstr(*variable, "=/") + 1));
    consider_named(seeder, ".");
    for (; *named; named++) {
        consider_named(seeder, *named);
        for (char *rest = arena_strdup(&seeder->arena, *named), *word;
             (word = strsep(&rest, separators));)
            consider_named(seeder, word);
    }
    seed_considered(seeder, MOST_SEEDED);
    consider_named(seeder, "..");
    seed_considered(seeder, MOST_SEEDED_AROUND);
}

int view_seed(struct view *view, const char *const *named, struct error *error)
{
    struct seeder seeder = {view, view->origin, .cover = 0};
    VEC_EACH (cover, view->covers) {
        seeder.cover = cover - view->covers.items;
        if (cover->kind != COVER_ORIGINAL && seed(&seeder, seeder.cover, cover->path) &&
            cover->kind == COVER_COPY)
            tree_walk(cover->path, copy_entry, &seeder);
    }
    if (!view->privileged)
        seed_foreign(&seeder, named);
    VEC_FREE(seeder.folders);
    VEC_FREE(seeder.files);
    table_free(&seeder.seen);
    arena_free(&seeder.arena);
    return seeder.failure ? error_set(error, "cannot copy files to %s: %s; set TMPDIR",
                                      view->disk.folder, strerror(seeder.failure))
                          : 0;
}

void view_anticipate(struct view *view, const char *saved)
{
    struct seeder seeder = {view, saved, .cover = 0};
    written_list written = view_written(view, &seeder.arena);
    VEC_EACH (file, written) {
        const char *path =
            *file->name == '/'
                ? file->name
                : arena_printf(&seeder.arena, "%s/%s", view->here[1] ? view->here : "", file->name);
        struct stat original, now;
        /* One that has become shorter was most likely emptied, which costs no copy. */
        if (lstat(path, &original) == 0 && S_ISREG(original.st_mode) &&
            original.st_size >= LARGE_FILE && stat(file->content, &now) == 0 &&
            now.st_size >= original.st_size)
            seed_overlaid(&seeder, path);
    }
    VEC_FREE(written);
    arena_free(&seeder.arena);
}
