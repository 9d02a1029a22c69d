#include "base/mounts.h"

#include "base/tree.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

/* The kernel writes a space and the like as a backslash and three octal digits. */
static const char *unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        bool escaped = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to++ =
            (char)(escaped ? (from[1] - '0') * 64 + (from[2] - '0') * 8 + from[3] - '0' : *from);
        from += escaped ? 3 : 0;
    }
    *to = 0;
    return text;
}

/* The id of the mount that the path leads to, or -1. */
static long mount_at(const char *path)
{
    int place = open(path, O_PATH | O_CLOEXEC | O_NOFOLLOW);
    if (place < 0)
        return -1;
    char line[256], *name = xprintf("/proc/self/fdinfo/%d", place);
    FILE *file = fopen(name, "re");
    long id = -1;
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "mnt_id:", strlen("mnt_id:")) == 0)
            id = strtol(line + strlen("mnt_id:"), NULL, 10);
    if (file)
        fclose(file);
    free(name);
    close(place);
    return id;
}

static bool holds_files(const char *path, const char *type)
{
    static const char *const without[] = {"proc", "sysfs",     "cgroup", "cgroup2", "devpts",
                                          "nsfs", "hugetlbfs", "mqueue", "autofs",  "rpc_pipefs"};
    for (size_t i = 0; i < COUNT_OF(without); i++)
        if (strcmp(type, without[i]) == 0)
            return false;
    return strcmp(path, "/dev") != 0 && !tree_contains("/proc", path) &&
           !tree_contains("/sys", path);
}

static unsigned long flags_of(char *options)
{
    unsigned long flags = 0;
    for (const char *option; (option = strsep(&options, ","));)
        flags |= !strcmp(option, "ro")       ? MS_RDONLY
                 : !strcmp(option, "nosuid") ? MS_NOSUID
                 : !strcmp(option, "nodev")  ? MS_NODEV
                 : !strcmp(option, "noexec") ? MS_NOEXEC
                                             : 0;
    return flags;
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct mount *)left)->path, ((const struct mount *)right)->path);
}

mount_list mounts_read(struct arena *arena)
{
    enum { ID, PATH = 4, OPTIONS, FIELDS };
    mount_list mounts = {0};
    FILE *file = fopen("/proc/self/mountinfo", "re");
    char *line = NULL;
    for (size_t size = 0; file && getline(&line, &size, file) > 0;) {
        char *rest = line, *fields[FIELDS], *type = strstr(line, " - ");
        for (size_t i = 0; i < FIELDS; i++)
            fields[i] = strsep(&rest, " ");
        if (!type || !rest || mount_at(unescape(fields[PATH])) != strtol(fields[ID], NULL, 10))
            continue;
        type += strlen(" - ");
        VEC_PUSH(mounts,
                 (struct mount){arena_strdup(arena, fields[PATH]), flags_of(fields[OPTIONS]),
                                holds_files(fields[PATH], strsep(&type, " "))});
    }
    if (file)
        fclose(file);
    free(line);
    VEC_SORT(mounts, by_path);
    return mounts;
}
