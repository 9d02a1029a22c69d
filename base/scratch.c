#include "base/scratch.h"

#include "base/alloc.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *make(const char *parent, const char *name, const char *remedy, struct error *error)
{
    char *pattern = xprintf("%s/%s", parent, name),
         *folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!folder)
        error_set(error, "cannot make a folder in %s: %s; %s", parent, strerror(errno), remedy);
    free(pattern);
    return folder;
}

char *scratch_create_shared(const char *parent, struct error *error)
{
    return make(parent, ".sounder-jobs-XXXXXX", "batch jobs need one that all nodes can write",
                error);
}

char *scratch_create(struct error *error)
{
    const char *parent = getenv("TMPDIR");
    return make(parent && *parent ? parent : P_tmpdir, "sounder-XXXXXX", "set TMPDIR", error);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void scratch_destroy(char *folder)
{
    if (folder)
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    free(folder);
}
