#include "db/sharing.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_a_groups(const struct stat *folder)
{
    return folder->st_mode & S_IWGRP &&
           (folder->st_mode & S_ISGID ||
            (!(folder->st_mode & S_IWOTH) && folder->st_gid != getegid()));
}

/* The group gets nothing unless it can be made the file's. */
static void give(int file, gid_t group, mode_t mode)
{
    struct stat status;
    bool has_group = (fstat(file, &status) == 0 && status.st_gid == group) ||
                     fchown(file, (uid_t)-1, group) == 0;
    fchmod(file, has_group ? mode : mode & ~(mode_t)S_IRWXG);
}

int sharing_create(const char *path)
{
    if (access(path, F_OK) == 0)
        return 0;
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return errno;
    mode_t withheld = umask(0077);
    umask(withheld);
    char *real = realpath(path, NULL);
    struct stat folder;
    if (real && stat(dirname(real), &folder) == 0 && is_a_groups(&folder) && !(withheld & S_IRGRP))
        give(file, folder.st_gid, 0660);
    free(real);
    close(file);
    return 0;
}

void sharing_copy(int file, const char *database)
{
    struct stat model, own;
    if (stat(database, &model) < 0 || fstat(file, &own) < 0)
        return;
    mode_t mode = (model.st_mode & 0666) | 0600;
    if (geteuid() == 0 && fchown(file, model.st_uid, model.st_gid) < 0)
        return;
    give(file, model.st_gid, S_ISDIR(own.st_mode) ? mode | (mode & 0444) >> 2 : mode);
}

void sharing_make_folder(const char *folder, const char *database)
{
    int made = mkdir(folder, 0700) == 0
                   ? open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                   : -1;
    if (made >= 0) {
        sharing_copy(made, database);
        close(made);
    }
}
