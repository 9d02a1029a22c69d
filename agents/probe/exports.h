/* A program may ask whether it has MPI or OpenMP, by a weak reference or by dlsym(), and must not
 * get the probe's stand-ins for an answer. So a function that nobody else defines when the process
 * starts becomes an indirect one: whenever the loader binds it, it asks us, and gets a null pointer
 * until some library has brought a definition. */
#pragma once

#include <stdbool.h>

/* Whether no library of the start defines it. Those cannot be unloaded. */
bool exports_was_missing(const char *name);

/* Whether libraries that came after the start define the function more than once, as a real MPI and
 * a serial stand-in for it do. Then it depends on the caller which one is meant. */
bool exports_is_ambiguous(const char *name);
