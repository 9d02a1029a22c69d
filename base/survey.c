#include "base/survey.h"

#include "base/hash.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

uint64_t survey_key(const char *path)
{
    return hash_text(0, path);
}

bool survey_ignores(const char *path, const char *const *ignored)
{
    for (; *ignored; ignored++)
        if (fnmatch(*ignored, path, 0) == 0 || fnmatch(*ignored, basename(path), 0) == 0)
            return true;
    return false;
}

static void add_entry(struct survey *survey, DIR *folder, const char *path)
{
    struct stat status;
    if (fstatat(dirfd(folder), basename(path), &status, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    if (S_ISDIR(status.st_mode)) {
        VEC_PUSH(survey->folders, arena_printf(&survey->arena, "%s/", path));
        return;
    }
    if ((S_ISLNK(status.st_mode) && fstatat(dirfd(folder), basename(path), &status, 0) < 0) ||
        !S_ISREG(status.st_mode))
        return;
    uint64_t stamp = hash_add(hash_add(status.st_ino, (uint64_t)status.st_size),
                              (uint64_t)status.st_mtim.tv_sec);
    struct survey_file file = {path, survey_key(path),
                               hash_add(stamp, (uint64_t)status.st_mtim.tv_nsec) | 1,
                               status.st_size, status.st_mode & S_IXUSR};
    table_put(&survey->files, file.key, arena_copy(&survey->arena, &file, sizeof file));
}

struct survey survey_take(const char *top, const char *const *ignored)
{
    struct survey survey = {0};
    size_t entries = 0;
    VEC_PUSH(survey.folders, "");
    for (size_t i = 0; i < survey.folders.count && !survey.partial; i++) {
        const char *within = survey.folders.items[i];
        DIR *folder = opendir(arena_printf(&survey.arena, "%s/%s", top, within));
        for (struct dirent *entry; folder && !survey.partial && (entry = readdir(folder));) {
            const char *path = arena_printf(&survey.arena, "%s%s", within, entry->d_name);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
                !survey_ignores(path, ignored))
                add_entry(&survey, folder, path);
            survey.partial = ++entries == SURVEY_MOST_ENTRIES;
        }
        if (folder)
            closedir(folder);
    }
    return survey;
}

void survey_free(struct survey *survey)
{
    table_free(&survey->files);
    VEC_FREE(survey->folders);
    arena_free(&survey->arena);
}

uint64_t survey_stamp(const struct survey *survey, uint64_t key)
{
    const struct survey_file *file = table_get(&survey->files, key);
    return file ? file->stamp : 0;
}
