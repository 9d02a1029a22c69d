/* Finds the definitions that the program would use without the probe. Nothing here keeps a library
 * loaded, so what it gives holds only until the program's next dlclose(). All but the first two
 * need much of the stack. */
#pragma once

#include "agents/probe/probe.h"

#include <link.h>

/* NULL if the address is in no library. */
const struct link_map *library_at(const void *address);

/* dlclose() as the C library has it. */
int library_close(void *handle);

/* The definition in that library or in those that it needs, unless that is ours. */
void *library_find(const struct link_map *library, const char *name);

/* The one in the global scope after the probe, or NULL. */
void *library_find_global(const char *name);

/* Likewise, or else the first in any library. */
void *library_find_any(const char *name);

/* The one that the loader would give to that library, which may be NULL. */
void *library_find_for(const struct link_map *client, const char *name);
