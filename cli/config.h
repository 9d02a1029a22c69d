/* Reads a configuration file: a YAML mapping from names to values or lists of values. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

/* Each returns -1 with a message, to which config_read adds the position. */
struct config_handler {
    int (*key)(void *context, const char *name, struct error *error);
    /* Called for the last key's value, or for each of its list; not at all if that is empty. */
    int (*value)(void *context, const char *text, struct error *error);
    void *context;
};

/* An `optional` file may be missing. A message about its contents starts with FILE:LINE:COLUMN:. */
int config_read(const char *path, bool optional, const struct config_handler *handler,
                struct error *error);
