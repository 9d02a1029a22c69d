#include "base/tree.h"

#include "base/hash.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

uint64_t tree_key(const char *path)
{
    return hash_text(0, path);
}

static bool is_ignored(const char *path, const char *const *ignored)
{
    for (; *ignored; ignored++)
        if (fnmatch(*ignored, path, 0) == 0 || fnmatch(*ignored, basename(path), 0) == 0)
            return true;
    return false;
}

static void add_entry(struct tree *tree, DIR *folder, const char *path)
{
    struct stat status;
    if (fstatat(dirfd(folder), basename(path), &status, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    if (S_ISDIR(status.st_mode)) {
        VEC_PUSH(tree->folders, arena_printf(&tree->arena, "%s/", path));
        return;
    }
    if ((S_ISLNK(status.st_mode) && fstatat(dirfd(folder), basename(path), &status, 0) < 0) ||
        !S_ISREG(status.st_mode))
        return;
    uint64_t stamp = hash_add(hash_add(status.st_ino, (uint64_t)status.st_size),
                              (uint64_t)status.st_mtim.tv_sec);
    struct tree_file file = {path, tree_key(path),
                             hash_add(stamp, (uint64_t)status.st_mtim.tv_nsec) | 1, status.st_size,
                             status.st_mode & S_IXUSR};
    table_put(&tree->files, file.key, arena_copy(&tree->arena, &file, sizeof file));
}

struct tree tree_scan(const char *top, const char *const *ignored)
{
    struct tree tree = {0};
    size_t entries = 0;
    VEC_PUSH(tree.folders, "");
    for (size_t i = 0; i < tree.folders.count && !tree.partial; i++) {
        const char *within = tree.folders.items[i];
        DIR *folder = opendir(arena_printf(&tree.arena, "%s/%s", top, within));
        for (struct dirent *entry; folder && !tree.partial && (entry = readdir(folder));) {
            const char *path = arena_printf(&tree.arena, "%s%s", within, entry->d_name);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
                !is_ignored(path, ignored))
                add_entry(&tree, folder, path);
            tree.partial = ++entries == TREE_MOST_ENTRIES;
        }
        if (folder)
            closedir(folder);
    }
    return tree;
}

void tree_free(struct tree *tree)
{
    table_free(&tree->files);
    VEC_FREE(tree->folders);
    arena_free(&tree->arena);
}

uint64_t tree_stamp(const struct tree *tree, uint64_t key)
{
    const struct tree_file *file = table_get(&tree->files, key);
    return file ? file->stamp : 0;
}
