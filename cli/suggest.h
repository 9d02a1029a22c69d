/* Messages for a misspelt word. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* Fails with "unknown NOUN 'word'" and the name that was probably meant, or else all the names. */
int suggest_unknown(struct error *error, const char *noun, const char *word,
                    const char *const *names, size_t count);
