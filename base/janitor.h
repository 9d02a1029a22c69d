/* A scratch folder that is removed even if this process is killed. A process in a session of its
 * own waits for that. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct janitor {
    char *folder; /* NULL in a zeroed one, which may be closed */
    pid_t process;
    int line;
};

/* Takes over the folder and its allocated name. Fails at once, leaving `error`, if that is NULL.
 * Children that have not run another program delay the removal until they end. */
int janitor_open(struct janitor *janitor, char *folder, struct error *error);

/* Makes a folder in `parent`, which must be this node's own, and opens a janitor for it. It first
 * removes those whose janitors were killed too, or lost their power. */
int janitor_create(struct janitor *janitor, const char *parent, struct error *error);

/* Removes the folder now. */
void janitor_close(struct janitor *janitor);
