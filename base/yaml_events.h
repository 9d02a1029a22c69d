/* Within base/: the events of a YAML text, as if its aliases and merge keys were written out. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdbool.h>
#include <yaml.h>

struct yaml_parsed {
    yaml_event_t event;
    size_t end;    /* the index after the last event of its node; 0 while that is open */
    size_t target; /* the node that an alias stands for; else its own index */
    bool aliased;  /* an alias stands for it */
};

struct yaml_events {
    VEC(struct yaml_parsed) parsed;
    VEC(size_t) order;    /* indexes of parsed events, as a reader gets them */
    struct error problem; /* after a failure, with its place */
    yaml_mark_t mark;
};

/* The events must be freed either way. */
int yaml_events_parse(struct yaml_events *events, const char *text, size_t size);
void yaml_events_free(struct yaml_events *events);

/* If the key at that position of the order has a value that is a template for aliases,
 * the number of that value's events; else 0. */
size_t yaml_events_template(const struct yaml_events *events, size_t key);
