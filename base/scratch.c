#include "base/scratch.h"

#include "base/alloc.h"
#include "base/tree.h"

#include <errno.h>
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
    return make(parent, ".sounder-jobs-XXXXXX", "other nodes need one that they all can write",
                error);
}

char *scratch_create(struct error *error)
{
    const char *parent = getenv("TMPDIR");
    return make(parent && *parent ? parent : P_tmpdir, "sounder-XXXXXX", "set TMPDIR", error);
}

void scratch_destroy(char *folder)
{
    if (folder)
        tree_remove(folder);
    free(folder);
}
