/* What the readers of spaces and campaigns share. Each fails with a message about the file. */
#pragma once

#include "base/arena.h"
#include "base/yaml.h"

/* The key's index, with the reader at its value. `seen` has a bit for each key so far. */
int reading_key(struct yaml *yaml, const char *const *keys, size_t count, unsigned *seen);

/* A copy of the current value, or NULL. */
const char *reading_text(struct yaml *yaml, struct arena *arena);

int reading_list(struct yaml *yaml, const char *example, yaml_handler *item);
