/* Text as a POSIX shell must be given it. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* Whether it is one word that means itself, within any quotes and without. */
bool shell_is_plain(const char *word);

/* The word in quotes if it needs them, with its bytes as they are: for a shell, not for a reader.
 */
const char *shell_quote(struct arena *arena, const char *word);

/* The word as one line of printable UTF-8, from which a shell gets the very same bytes. */
const char *shell_word(struct arena *arena, const char *word);

/* Likewise for words that end with NULL. */
const char *shell_command(struct arena *arena, const char *const *words);

/* Whether a variable may have that name. */
bool shell_is_name(const char *name);
