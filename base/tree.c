#include "base/tree.h"

#include "base/alloc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

enum { PERMISSIONS = 07777, LONGEST_ATTRIBUTES = 4096 };

bool tree_contains(const char *folder, const char *path)
{
    size_t length = strcmp(folder, "/") ? strlen(folder) : 0;
    return strncmp(folder, path, length) == 0 && (!path[length] || path[length] == '/');
}

static int is_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

void tree_walk(const char *folder, tree_visitor *visit, void *context)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_entry, alphasort);
    for (int i = 0; i < count; i++) {
        char *path = xprintf("%s/%s", strcmp(folder, "/") ? folder : "", entries[i]->d_name);
        struct stat status;
        if (lstat(path, &status) == 0 && visit(context, path, &status) && S_ISDIR(status.st_mode))
            tree_walk(path, visit, context);
        free(path);
        free(entries[i]);
    }
    free(entries);
}

static bool add_bytes(void *context, const char *path, const struct stat *status)
{
    (void)path;
    *(int64_t *)context += S_ISREG(status->st_mode) ? status->st_size : 0;
    return true;
}

int64_t tree_bytes(const char *folder)
{
    int64_t bytes = 0;
    tree_walk(folder, add_bytes, &bytes);
    return bytes;
}

static bool remove_entry(void *device, const char *path, const struct stat *status)
{
    if (!S_ISDIR(status->st_mode)) {
        unlink(path);
    } else if (status->st_dev == *(dev_t *)device && rmdir(path) < 0 && errno != EBUSY) {
        chmod(path, S_IRWXU);
        tree_walk(path, remove_entry, device);
        rmdir(path);
    }
    return false;
}

void tree_remove(const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0)
        remove_entry(&status.st_dev, path, &status);
}

/* copy_file_range shares the blocks where the file system can. */
static bool copy_range(int in, int out, off_t at, off_t end)
{
    off_t to = at;
    while (at < end && copy_file_range(in, &at, out, &to, (size_t)(end - at), 0) > 0)
        continue;
    ssize_t sent = lseek(out, at, SEEK_SET);
    while (at < end && sent >= 0 && (sent = sendfile(out, in, &at, (size_t)(end - at))) > 0)
        continue;
    return sent >= 0;
}

/* Holes stay holes. */
static int copy_content(const char *from, const char *to, off_t size)
{
    int in = open(from, O_RDONLY | O_CLOEXEC);
    int out = in < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool copied = out >= 0 && ftruncate(out, size) == 0;
    for (off_t at = 0, end; copied && at < size; at = end) {
        off_t data = lseek(in, at, SEEK_DATA);
        if (data < 0 && errno == ENXIO)
            break;
        end = data < 0 ? size : lseek(in, data, SEEK_HOLE);
        copied = end > at && copy_range(in, out, data < 0 ? at : data, end);
    }
    int number = errno;
    if (in >= 0)
        close(in);
    if (out >= 0 && close(out) < 0)
        return -1;
    if (out >= 0 && !copied)
        unlink(to);
    errno = number;
    return copied ? 0 : -1;
}

static void copy_attributes(const char *from, const char *to)
{
    char names[LONGEST_ATTRIBUTES], value[LONGEST_ATTRIBUTES];
    ssize_t size = llistxattr(to, names, sizeof names);
    for (const char *name = names; name - names < size; name += strlen(name) + 1)
        lremovexattr(to, name);
    size = llistxattr(from, names, sizeof names);
    for (const char *name = names; name - names < size; name += strlen(name) + 1) {
        ssize_t length = lgetxattr(from, name, value, sizeof value);
        if (length >= 0)
            lsetxattr(to, name, value, (size_t)length, 0);
    }
}

static int copy_status(const char *from, const char *to, const struct stat *status)
{
    if (geteuid() == 0 && lchown(to, status->st_uid, status->st_gid) < 0 && errno != EINVAL &&
        errno != EPERM)
        return -1;
    copy_attributes(from, to);
    if (!S_ISLNK(status->st_mode) && chmod(to, status->st_mode & PERMISSIONS) < 0)
        return -1;
    return utimensat(AT_FDCWD, to, (struct timespec[]){status->st_atim, status->st_mtim},
                     AT_SYMLINK_NOFOLLOW);
}

int tree_copy_entry(const char *from, const char *to)
{
    struct stat status;
    char target[PATH_MAX] = "";
    if (lstat(from, &status) < 0 ||
        (S_ISLNK(status.st_mode) && readlink(from, target, sizeof target - 1) < 0))
        return -1;
    int made = S_ISDIR(status.st_mode)   ? mkdir(to, S_IRWXU)
               : S_ISREG(status.st_mode) ? copy_content(from, to, status.st_size)
               : S_ISLNK(status.st_mode) ? symlink(target, to)
                                         : mknod(to, status.st_mode, status.st_rdev);
    return made < 0 ? -1 : copy_status(from, to, &status);
}

struct mirror {
    const char *from, *to;
    struct timespec doubted;
    int failure; /* as errno */
};

static bool remove_if_unlike(void *context, const char *path, const struct stat *status)
{
    const struct mirror *mirror = context;
    char *model = xprintf("%s%s", mirror->from, path + strlen(mirror->to));
    struct stat wanted;
    bool alike = lstat(model, &wanted) == 0 &&
                 ((S_ISDIR(wanted.st_mode) && S_ISDIR(status->st_mode)) ||
                  (wanted.st_mode == status->st_mode && wanted.st_size == status->st_size &&
                   wanted.st_mtim.tv_sec == status->st_mtim.tv_sec &&
                   wanted.st_mtim.tv_nsec == status->st_mtim.tv_nsec &&
                   !tree_changed_since(status, mirror->doubted)));
    if (!alike)
        tree_remove(path);
    free(model);
    return false;
}

static bool add_if_missing(void *context, const char *path, const struct stat *status)
{
    struct mirror *mirror = context;
    char *copy = xprintf("%s%s", mirror->to, path + strlen(mirror->from));
    struct stat present;
    if (!mirror->failure &&
        (S_ISDIR(status->st_mode) ? tree_mirror(path, copy, mirror->doubted) < 0
                                  : lstat(copy, &present) < 0 && tree_copy_entry(path, copy) < 0))
        mirror->failure = errno;
    free(copy);
    return false;
}

int tree_mirror(const char *from, const char *to, struct timespec doubted)
{
    struct mirror mirror = {from, to, doubted, 0};
    struct stat status;
    if (lstat(from, &status) < 0 || (mkdir(to, S_IRWXU) < 0 && chmod(to, S_IRWXU) < 0))
        return -1;
    tree_walk(to, remove_if_unlike, &mirror);
    tree_walk(from, add_if_missing, &mirror);
    errno = mirror.failure;
    return mirror.failure ? -1 : copy_status(from, to, &status);
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

/* Files get their times from the coarse clock, or from the exact one, which is ahead of it. */
struct timespec tree_now(void)
{
    struct timespec exact, coarse;
    clock_gettime(CLOCK_REALTIME, &exact);
    while (clock_gettime(CLOCK_REALTIME_COARSE, &coarse) == 0 && is_before(coarse, exact) &&
           coarse.tv_sec + 1 >= exact.tv_sec)
        usleep(1000);
    return exact;
}

bool tree_changed_since(const struct stat *status, struct timespec time)
{
    return !is_before(status->st_ctim, time);
}
