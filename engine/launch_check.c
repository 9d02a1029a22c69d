/* What can be known about a command, and about our own place, before anything is started. */
#include "engine/launch.h"

#include "agents/wire/launcher.h"
#include "base/alloc.h"
#include "engine/launch_environment.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

static void drop_last_name(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

static int check_folder(const char *folder, struct error *error)
{
    static const char *const FILES[] = {"sounder-agent", PROBE_FILE};
    if (strpbrk(folder, ":;"))
        return error_set(error,
                         "the loader cannot take a library from %s; move Sounder to a folder "
                         "without ':' or ';' in its path",
                         folder);
    int result = 0;
    for (size_t i = 0; i < COUNT_OF(FILES) && result == 0; i++) {
        char *path = xprintf("%s/%s", folder, FILES[i]);
        if (access(path, R_OK) < 0)
            result =
                error_set(error, "%s: %s; build or install Sounder again", path, strerror(errno));
        free(path);
    }
    return result;
}

char *launch_folder(struct error *error)
{
    char *prefix = realpath("/proc/self/exe", NULL);
    if (!prefix) {
        error_set(error, "cannot find this program's own path: %s", strerror(errno));
        return NULL;
    }
    drop_last_name(prefix);
    drop_last_name(prefix);
    char *folder = xprintf("%s/lib/sounder", prefix);
    free(prefix);
    if (check_folder(folder, error) == 0)
        return folder;
    free(folder);
    return NULL;
}

/* 0, or the errno that running the file would give. */
static int why_not_runnable(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return errno;
    return S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

/* The file that execvp would run, which the caller frees; else NULL, with the errno in *reason. */
static char *find_command(const char *name, int *reason)
{
    if (!*name || strchr(name, '/')) {
        *reason = why_not_runnable(name);
        return *reason ? NULL : xstrdup(name);
    }
    const char *path = getenv("PATH");
    char *folders = xstrdup(path ? path : "/bin:/usr/bin"), *rest = folders, *found = NULL;
    *reason = ENOENT;
    for (const char *folder; !found && (folder = strsep(&rest, ":"));) {
        char *candidate = xprintf("%s/%s", *folder ? folder : ".", name);
        int why = why_not_runnable(candidate);
        if (why == EACCES && access(candidate, F_OK) == 0)
            *reason = why;
        if (why)
            free(candidate);
        else
            found = candidate;
    }
    free(folders);
    return found;
}

int launch_check(const char *command, struct error *error)
{
    int reason;
    char *path = find_command(command, &reason);
    if (path) {
        free(path);
        return 0;
    }
    if (reason != ENOENT || strchr(command, '/'))
        error_set(error, "%s: %s", command, strerror(reason));
    else if (why_not_runnable(command) == 0)
        error_set(error, "%s: command not found; write ./%s for the one in this folder", command,
                  command);
    else
        error_set(error, "%s: command not found", command);
    return reason == ENOENT ? 127 : 126;
}

int launch_own_rank(void)
{
    struct launched place = launcher_place();
    return place.size > 1 ? place.rank : -1;
}

/* Libraries have a name or need others; so has the loader, which may be run as a command. */
static bool is_library(Elf *elf, const GElf_Phdr *dynamic)
{
    Elf_Data *data =
        elf_getdata_rawchunk(elf, (int64_t)dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_SONAME || entry.d_tag == DT_NEEDED)
            return true;
    return false;
}

static bool is_static(Elf *elf)
{
    GElf_Phdr segment;
    int count = 0;
    for (; gelf_getphdr(elf, count, &segment); count++)
        if (segment.p_type == PT_INTERP ||
            (segment.p_type == PT_DYNAMIC && is_library(elf, &segment)))
            return false;
    return count > 0;
}

/* How running the file raises privileges, upon which the loader ignores LD_PRELOAD; or NULL. */
static const char *privilege_of(const char *path)
{
    struct stat file;
    struct statvfs mount;
    if (stat(path, &file) < 0 || statvfs(path, &mount) < 0 || mount.f_flag & ST_NOSUID ||
        prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
        return NULL;
    if (file.st_mode & S_ISUID && file.st_uid != getuid())
        return "is setuid";
    if (file.st_mode & S_ISGID && file.st_mode & S_IXGRP && file.st_gid != getgid())
        return "is setgid";
    bool capable = getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0;
    return capable ? "has file capabilities" : NULL;
}

static char *obstacle_in(const char *path, const char *word)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    bool script = descriptor >= 0 && elf_kind(elf) != ELF_K_ELF;
    const char *privilege = script ? NULL : privilege_of(path);
    char *obstacle = NULL;
    if (privilege)
        obstacle = xprintf("%s %s, so the loader refuses the probe: run a plain copy of it", word,
                           privilege);
    else if (is_static(elf))
        obstacle = xprintf(
            "%s is linked statically, so it cannot load the probe: link it without -static", word);
    elf_end(elf);
    if (descriptor >= 0)
        close(descriptor);
    return obstacle;
}

char *launch_obstacle(char *const *command)
{
    char *obstacle = NULL;
    elf_version(EV_CURRENT);
    for (; *command && !obstacle; command++) {
        int reason;
        char *path = find_command(*command, &reason);
        if (path || why_not_runnable(*command) == 0) /* mpirun also looks in this folder */
            obstacle = obstacle_in(path ? path : *command, *command);
        free(path);
    }
    return obstacle;
}
