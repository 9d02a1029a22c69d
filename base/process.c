#include "base/process.h"

#include "base/alloc.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *process_job(void)
{
    static const char *const variables[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *job = getenv(variables[i]);
        if (job && *job)
            return job;
    }
    return NULL;
}

void process_allow_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static void close_listed(int first, int kept)
{
    DIR *open_ones = opendir("/proc/self/fd");
    for (struct dirent *entry; open_ones && (entry = readdir(open_ones));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor >= first && descriptor != kept && descriptor != dirfd(open_ones))
            close(descriptor);
    }
    if (open_ones)
        closedir(open_ones);
}

void process_close_from(int first)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    close(first); /* so that there is one left for the folder */
    close_listed(first, -1);
}

void process_close_descriptors(int kept)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int descriptor = 0; nothing >= 0 && descriptor <= STDERR_FILENO; descriptor++)
        if (descriptor != kept)
            dup2(nothing, descriptor);
    close_listed(STDERR_FILENO + 1, kept);
}

char *process_find_program(const char *name)
{
    if (strchr(name, '/'))
        return access(name, X_OK) == 0 ? xstrdup(name) : NULL;
    char *folders = xstrdup(getenv("PATH")), *rest = folders, *path = NULL;
    for (const char *folder; !path && (folder = strsep(&rest, ":"));) {
        path = xprintf("%s/%s", *folder ? folder : ".", name);
        if (access(path, X_OK) < 0) {
            free(path);
            path = NULL;
        }
    }
    free(folders);
    return path;
}
