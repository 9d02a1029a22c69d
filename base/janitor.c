#include "base/janitor.h"

#include "base/alloc.h"
#include "base/process.h"
#include "base/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PREFIX "sounder-trials-"

/* A younger folder may not be locked yet. */
enum { LEAST_AGE_SECONDS = 60 };

_Noreturn static void wait_and_remove(const char *folder, int line)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    process_close_descriptors(line);
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0)
        flock(lock, LOCK_SH);
    char unused;
    while (read(line, &unused, 1) > 0)
        continue;
    tree_remove(folder);
    _exit(0);
}

int janitor_open(struct janitor *janitor, char *folder, struct error *error)
{
    *janitor = (struct janitor){folder, .line = -1};
    int line[2];
    if (!folder)
        return -1;
    if (pipe2(line, O_CLOEXEC) < 0)
        return error_set(error, "cannot make a pipe: %s", strerror(errno));
    janitor->process = fork();
    if (janitor->process == 0)
        wait_and_remove(folder, line[0]);
    close(line[0]);
    janitor->line = line[1];
    return janitor->process < 0 ? error_set(error, "cannot start a process: %s", strerror(errno))
                                : 0;
}

static bool remove_if_abandoned(void *context, const char *path, const struct stat *status)
{
    (void)context;
    if (strncmp(basename(path), PREFIX, strlen(PREFIX)) != 0 ||
        strlen(basename(path)) != strlen(PREFIX "XXXXXX") || status->st_uid != geteuid() ||
        status->st_mode != (S_IFDIR | S_IRWXU) || status->st_mtime > time(NULL) - LEAST_AGE_SECONDS)
        return false;
    int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return false;
    if (flock(lock, LOCK_EX | LOCK_NB) == 0)
        tree_remove(path);
    close(lock);
    return false;
}

int janitor_create(struct janitor *janitor, const char *parent, struct error *error)
{
    tree_walk(parent, remove_if_abandoned, NULL);
    char *pattern = xprintf("%s/" PREFIX "XXXXXX", parent);
    char *folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!folder)
        error_set(error, "cannot make a folder in %s: %s; set TMPDIR", parent, strerror(errno));
    free(pattern);
    return janitor_open(janitor, folder, error);
}

void janitor_close(struct janitor *janitor)
{
    if (!janitor->folder)
        return;
    tree_remove(janitor->folder);
    if (janitor->process > 0) {
        kill(janitor->process, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(janitor->process, NULL, 0));
    }
    if (janitor->line >= 0)
        close(janitor->line);
    free(janitor->folder);
    *janitor = (struct janitor){0};
}
