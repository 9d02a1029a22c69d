#include "base/scratch.h"

#include "base/alloc.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *scratch_create(struct error *error)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    char *pattern = xprintf("%s/sounder-XXXXXX", parent),
         *folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!folder)
        error_set(error, "cannot make a folder in %s: %s; set TMPDIR", parent, strerror(errno));
    free(pattern);
    return folder;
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
