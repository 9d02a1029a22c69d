/* An inquiry plans the experiments of one instrument of the agents. They run beside the planner's,
 * which are about MPI calls. */
#pragma once

#include "engine/figures.h"
#include "engine/planner.h"

enum { ALL_NODES = -1 };

/* What the inquiries see of the search. */
struct desk {
    const struct search_options *options;
    struct evidence *evidence;
    struct frames *frames;
    const struct hypotheses *hypotheses;
    struct model *model; /* the latest; NULL before the first */
    bool affordable;     /* --overhead has room for more than first looks */
    bool ended;          /* the command has */
    bool revised;        /* an inquiry's end has brought new evidence */

    /* inquiry.c's */
    struct planner *planner;
    struct server *server;
    struct store *store;
    double started;
    void **states;
};

/* Its state is `size` zeroed bytes. Any of its functions may be NULL. */
struct inquiry {
    const char *name;
    size_t size;
    void (*start)(struct desk *desk, void *state); /* before the command starts */
    void (*plan)(struct desk *desk, void *state);  /* after each evaluation, the last included */
    /* As soon as the instrument of that node has sent a request. False if it is malformed. */
    bool (*hear)(struct desk *desk, void *state, size_t node, struct reader body);
    void (*figures)(struct desk *desk, void *state, figure_list *figures); /* for each commit */
    void (*end)(struct desk *desk,
                void *state);    /* once, after the last experiment on the command */
    void (*finish)(void *state); /* frees what the state holds */
};

extern const struct inquiry inquiry_counters, inquiry_entries, inquiry_timeline, inquiry_glimpse,
    inquiry_lab;

/* Puts an experiment on record, and returns the id that it gets. Of the experiment, `purpose` (a
 * literal), `reason`, `attributes` and `places` are read. */
int desk_begin(struct desk *desk, struct experiment *experiment);
void desk_end(struct desk *desk, int experiment);

/* Sends a request to the inquiry's instrument. A standing one also goes to agents that come later.
 */
void desk_send(struct desk *desk, const struct inquiry *inquiry, long node, bool standing,
               const struct bytes *body);

/* The search's side. */
void inquiries_start(struct desk *desk);
void inquiries_plan(struct desk *desk);
void inquiries_figures(struct desk *desk, figure_list *figures);
void inquiries_end(struct desk *desk);
void inquiries_finish(struct desk *desk);
