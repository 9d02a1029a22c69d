/* Matched events, as patterns see them, wherever they came from. Times are in seconds on one clock;
 * unknown is NULL or NaN. */
#pragma once

#include "agents/wire/shared.h"

#include <stdbool.h>
#include <stddef.h>

struct message_list {
    const struct message **items;
    size_t count;
};

struct event_call {
    const char *name;
    enum call_kind kind;
    double rank, enter, leave;
    /* The rest is known only for the call under examination. */
    bool examined;
    size_t transfers;
    struct message_list incoming, outgoing, later;
    struct message_list own; /* those that it starts, or whose receipt it completes */
    const struct collective **collectives;
    size_t collective_count;
    double locked_out;
    const struct event_call *holder;
};

struct message {
    const struct event_call *send, *recv;
    double posted;
    double bytes, tag;
};

struct collective {
    enum shape shape;
    const struct event_call *call, *root, *last;
    double bytes;
    bool is_root;
};

/* A thread's wait for a lock. */
struct event_lock {
    const char *name;
    double rank, enter, leave;
};
