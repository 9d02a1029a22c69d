/* Within cli/: the one table that defines the options, their variables, their keys and their help.
 */
#pragma once

#include "cli/options.h"

/* The options that a variable or a configuration file may give. */
#define SETTINGS                                                                                   \
    (OPTION(DB) | OPTION(JSON) | FILE_LISTS | OPTION(THRESHOLD) | OPTION(STRATEGY) |               \
     OPTION(OVERHEAD) | OPTION(LAUNCHES) | OPTION(LAB) | OPTION(SPOOL) | OPTION(PORTS) |           \
     OPTION(SOURCE_MAP))

struct option_spec {
    const char *name;
    char letter;
    const char *argument; /* NULL for a switch */
    const char *help;
    const char *fallback; /* the value if nothing gives one */
    size_t offset;        /* of its field in `struct options` */
    /* Stores the value in the field. `text` lives as long as the options. */
    int (*parse)(const char *text, void *field, struct error *error);
};

extern const struct option_spec option_table[OPTION_COUNT];
