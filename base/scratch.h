/* Folders for files that are needed only for a while. */
#pragma once

#include "base/error.h"

/* Makes one under TMPDIR that only the user can enter. Returns NULL if it cannot. */
char *scratch_create(struct error *error);

/* Likewise in a folder that the nodes of a cluster share. */
char *scratch_create_shared(const char *parent, struct error *error);

/* Removes it with all that it holds, and frees the name, which may be NULL. */
void scratch_destroy(char *folder);
