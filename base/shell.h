/* Text as a POSIX shell must be given it. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* Whether it is one word that means itself, within any quotes and without. */
bool shell_is_plain(const char *word);

const char *shell_word(struct arena *arena, const char *word);

/* The words end with NULL. */
const char *shell_command(struct arena *arena, const char *const *words);

/* Whether a variable may have that name. */
bool shell_is_name(const char *name);
