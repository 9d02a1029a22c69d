/* Within agents/import/: the state of a trace's replay, which its parts share. */
#pragma once

#include "agents/import/trace.h"
#include "agents/import/waitlist.h"
#include "agents/match/sample.h"
#include "agents/wire/glimpse.h"

enum { MOST_COUNTERS = 32 };

struct region {
    const char *name, *path;
    int line;
    enum region_role role;
    uint64_t key;

    /* MPI's */
    enum call_kind kind;
    bool blocking; /* its calls are there to wait for something */
    bool starts;   /* they only start transfers */
    bool recorded; /* the trace has told what one of them transferred */
};

/* What one pattern has found at a site of one process. */
struct yield {
    double value, blind;
    double owed; /* the part of the value whose cause has not been traced */
};

/* The counts of a node that is no function. */
struct site_counts {
    struct yield *yields; /* by pattern */

    /* MPI's */
    double transfers, bytes, bytes_opposite, bytes_sent, bytes_delivered;
    double failed_polls, polling_time, time_in_team;
    int source;
    struct extent strata[STRATA];
    struct call_sample sample;

    /* The threads' */
    double span, team_span, members_span, wait, explained, owed;
    struct team_arrival {
        const struct location *location;
        double time, since;
        uint64_t position;
    } latest, released;
    struct table shares; /* seconds, by call path */
};

/* A region at the end of one call path, in one process. */
struct node {
    const struct region *region; /* NULL for the root */
    struct node *parent;
    int line;     /* of the call, in the parent; 0 if it is not known */
    uint64_t key; /* alike in all processes */
    double seconds, serial_seconds, calls;
    uint64_t position; /* its latest in some history */
    double *counts;
    struct site_counts *site;
    struct node *recent; /* the child that was entered last, */
    struct node *next;   /* and the sibling that followed this one */
};

/* Time at a node. That of a function is summed up between two MPI calls or barriers. */
struct past {
    const struct node *node;
    double start, end, seconds;
    uint64_t
        peers; /* of an MPI call: a bit, modulo 64, for each rank that it may have waited for */
    bool all, alone; /* it needed them all; it had one transfer */
};

struct frame_entry {
    const struct region *region;
    struct node *node, *function; /* that gets its time; that its callees hang from */
    double enter, before;         /* the second is the thread's time in barriers then */
};

struct location {
    struct trace_process *process;
    double first, time; /* NaN before its first event */
    VEC(struct frame_entry) stack;
    struct frame_entry top;
    bool paused;
    int teams;          /* parallel regions that it is in */
    double team_since;  /* its last barrier, or the start of its region */
    double in_barriers; /* seconds */
    struct call *call;  /* the MPI call that it is in, */
    size_t call_depth;  /* and that one's place on the stack */
    struct past *history;
    uint64_t position, cut; /* of the next entry, and of the first since the last call or barrier */
    uint64_t readings[MOST_COUNTERS];
    uint32_t read; /* a bit for each counter that has a reading */
};

struct trace_process {
    uint64_t id;
    int rank; /* negative without MPI */
    const char *host;
    double shift, paused; /* to be added to its times; its first thread's */
    VEC(struct location *) locations;
    struct node root;
    struct table nodes;
    struct node *team_site; /* of the region that is running */
    int team, largest_team;
    struct table traffic; /* struct message_total, by destination */
    struct message_total sizes[SIZE_CLASSES];

    /* calls.c's: those that wait for their partners */
    struct call *oldest, *newest, *last_receiver;
    size_t waiting;

    /* messages.c's: the receives in the order of their posting */
    struct half *first_posted, *last_posted;
    size_t posted;
    bool loses_receipts; /* the trace does not say what became of its requests */

    /* glimpse.c's */
    struct glimpse_budget budget;
    VEC(struct wire_stint) stints;

    /* guesses.c's */
    VEC(struct half *) arrivals; /* sends to it */
    size_t open_requests;
    bool expects; /* a receive is among those */
};

struct comm {
    uint64_t key;
    VEC(int) ranks, remote;
    bool global;
    uint64_t peers;       /* as in struct past */
    struct table members; /* collectives.c's, by world rank */
};

/* One rank's call, as its partners see it. */
struct party {
    const struct region *call;
    const struct location *location; /* NULL if there is none */
    double enter, leave;
    double posted;     /* of a receive */
    uint64_t position; /* in its history, of the call that started the transfer */
};

struct replay {
    struct import *import;
    struct arena arena;
    struct table regions, processes;
    VEC(struct trace_process *) ranks; /* with gaps if the trace has them */
    VEC(struct comm *) comms;
    VEC(const char *) counters;
    size_t location_count, history_size;
    struct comm *world;

    struct clocks *clocks;
    bool surveying; /* only the clocks are of interest */
    bool guessing;  /* what the calls that complete requests have waited for */
    uint64_t guesses;
    double horizon; /* up to which all ranks have been read */

    struct waitlist halves, requests, meetings;
    struct pool half_pool, meeting_pool;
    struct call *spare_calls;
    uint64_t calls, unmatched, round;
    size_t until_round;
    struct patterns *patterns;
    unsigned needs;
    struct scene *scene;
    struct table blame;
    double origin; /* of the timeline */
    bool has_origin;
};

static inline uint64_t peer_bit(int rank)
{
    return (uint64_t)1 << ((unsigned)rank % 64);
}

/* tree.c */

/* Gives the time since the location's last event to where it was, and follows the event. */
void tree_spend(struct replay *trace, struct location *location, double time);
void tree_enter(struct replay *trace, struct location *location, struct region *region, int line);
void tree_leave(struct replay *trace, struct location *location, const struct region *region);
void tree_count(struct location *location, int counter, uint64_t reading);
void tree_free(struct trace_process *process);

/* teams.c */

/* Returns the function that a thread's part of a region belongs to. */
struct node *team_function(const struct location *location);
void team_enter_region(struct location *location, struct node *site);
void team_leave_region(struct location *location, const struct frame_entry *frame);
void team_arrive(struct location *location, struct node *site);
void team_depart(struct replay *trace, struct location *location, const struct frame_entry *frame);
void team_wait_for_lock(struct replay *trace, const struct location *location, double until);

/* history.c */

struct past *history_add(struct replay *trace, struct location *location, struct node *node);
void history_spend(struct replay *trace, struct location *location, struct node *node,
                   double until);

/* Calls `take` with the seconds after `since` of each entry before the position. */
typedef void history_taker(void *context, const struct node *node, double seconds);
void history_walk(const struct replay *trace, const struct location *location, uint64_t position,
                  double since, history_taker *take, void *context);

/* Whether so much of a site's waiting is owed that this wait is to be traced to its cause. */
static inline bool history_is_due(double owed, double all)
{
    return owed * 32 >= all;
}

/* Adds the difference between the two ranks since they last synchronised, `weight` times. */
void history_blame(struct replay *trace, const struct party *waiting, const struct party *late,
                   double wait, double weight, struct wire_blame blame);

/* clocks.c */

struct clocks *clocks_create(void);
void clocks_destroy(struct clocks *clocks);
void clocks_distrust(struct clocks *clocks);

/* A call of one rank cannot have ended before that of another began. Returns false if it seems to
 * have, by more than clocks commonly differ. With `tight`, it was over soon after. */
bool clocks_order(struct replay *trace, const struct party *from, const struct party *to,
                  bool tight);
bool clocks_are_wrong(const struct clocks *clocks);

/* Likewise both ways, for two calls of a collective in which all need all. */
bool clocks_meet(struct replay *trace, const struct party *a, const struct party *b);

/* Whether clocks that had their own zeros now agree to within a millisecond. */
bool clocks_were_set_right(const struct clocks *clocks);

/* Whether a survey has seen enough; and then, to work out the shifts. */
bool clocks_are_surveyed(struct replay *trace);
void clocks_settle(struct replay *trace);
double clocks_shift(const struct clocks *clocks, int rank);
void clocks_report(const struct clocks *clocks, struct link *link);

/* summary.c: writes the records. */
void trace_summarise(struct replay *trace);
