/* Reads a YAML file of mappings, lists and plain values, event by event, with aliases and merge
 * keys resolved. Messages about its contents start with FILE:LINE:COLUMN:. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <yaml.h>

enum { YAML_LIMIT = 1 << 20 }; /* bytes of a file */

struct yaml;

/* It is called at the first event of an item, and returns at the last. */
typedef int yaml_handler(struct yaml *yaml);

struct yaml {
    const char *path;
    void *context;
    struct error *error;
    yaml_event_t event; /* the current one */
    yaml_handler *entry;
    const struct yaml_events *events;
    size_t next;
};

struct yaml_document {
    const char *path;
    const char *noun;    /* what the file is, for messages */
    const char *example; /* of a line */
    const char *text;    /* NULL if it is to be read from the path */
    yaml_handler *entry; /* for each key of the mapping that the file is */
    void *context;
};

int yaml_read(const struct yaml_document *document, struct error *error);

int yaml_advance(struct yaml *yaml);

/* Calls the handler for each item, up to the event that ends them. */
int yaml_items(struct yaml *yaml, yaml_event_type_t end, yaml_handler *handler);

/* The current event's text; NULL after a message if it is no plain value. */
const char *yaml_scalar(struct yaml *yaml);
bool yaml_is_null(const struct yaml *yaml);

int yaml_fail(const struct yaml *yaml, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
int yaml_fail_at(const struct yaml *yaml, yaml_mark_t mark, const char *message);
