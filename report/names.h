/* Names of functions and files, as reports show them. */
#pragma once

#include "base/arena.h"

enum { NAME_WIDTH = 44 };

/* A function's name in at most NAME_WIDTH characters. A longer one loses its parameters and
 * template arguments first, and then its return type and outer scopes. */
const char *names_shorten(struct arena *arena, const char *function);

/* The last part of a path; NULL stays NULL. */
const char *names_last_part(const char *path);
