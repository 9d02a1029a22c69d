/* Turns the name of an event into the kernel's perf events: through PAPI, as one of the kernel's
 * generic events, or by the table of CPUs. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <linux/perf_event.h>
#include <stdbool.h>

enum { MOST_TERMS = 12 };

/* The event is the sum of its terms' counts, each times its factor. */
struct formula_of_events {
    struct term {
        struct perf_event_attr event;
        double factor;
    } terms[MOST_TERMS];
    size_t count;
};

/* Returns -1, with the reason and the remedy, unless the event can be counted here. */
int events_resolve(const char *name, struct formula_of_events *formula, struct error *error);

/* Whether the events can all have a counter at the same time. */
bool events_fit(const struct perf_event_attr *events, size_t count);

/* Returns -1 with the reason and the remedy if there are no hardware counters. */
int events_check_hardware(struct error *error);

/* Returns -1, and says which, if this CPU lacks one of the events in the table of CPUs. */
int events_check_meanings(struct error *error);

/* Whether the name may be an event's, here or on another machine. */
bool events_may_exist(const char *name);

typedef VEC(const char *) event_names;

/* The generic events, the table's and PAPI's presets, usable or not. The texts last as long as the
 * process. */
event_names events_list(void);
