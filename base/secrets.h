/* Replaces what looks like a credential by SECRET_MASK, before a text is stored or shown. Masking
 * twice changes nothing more. The values of this process's variables with a credential's name are
 * masked wherever they stand. */
#pragma once

#include "base/arena.h"

#define SECRET_MASK "***"

/* Of a script, a line of output or any other text; NULL stays NULL. */
const char *secrets_mask(struct arena *arena, const char *text);

/* Likewise, and also masks every repetition of a credential that `script` has. It may be NULL. */
const char *secrets_mask_output(struct arena *arena, const char *text, const char *script);

/* Of a command's words, which end with NULL and stay as many; NULL stays NULL. */
const char *const *secrets_mask_command(struct arena *arena, const char *const *words);
