#include "base/process.h"

#include "base/alloc.h"

#include <string.h>
#include <sys/resource.h>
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
