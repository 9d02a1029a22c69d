/* Within agents/import/: the MPI calls of a trace, from their entry until patterns have run on
 * them. */
#pragma once

#include "agents/import/replay.h"

/* One rank's end of a message, or of a request for a collective. */
struct half {
    struct waiter waiter, request;
    struct party own, other;
    enum { HALF_OPEN, HALF_MATCHED, HALF_LOST } state;
    bool receives, complete;
    bool queued; /* among its process's posted receives */
    int users;
    int peer, tag;
    uint64_t bytes;
    struct half *next_posted;
};

/* One collective operation. */
struct meeting {
    struct waiter waiter;
    struct party last, root, first;
    struct party *members; /* of a scan; each is the last up to itself once all have come */
    int size, arrived, users;
    bool lost, doubtful; /* it was given up; the clocks contradict it */
};

struct call_part {
    enum record_kind kind;
    bool starts, ends;
    struct half *half;

    /* Of a collective */
    struct meeting *meeting; /* NULL if it cannot be matched */
    struct comm *comm;
    enum shape shape;
    int member, root, series;
    uint64_t bytes;
};

struct call {
    struct party party;
    struct node *site;
    VEC(struct call_part) parts;
    size_t receipts;
    unsigned stratum;
    bool guessed; /* its receipt is still to be */
    uint64_t round,
        number; /* when it ended; the second counts its process's calls that have waited */
    struct call *next, *next_receiver;
};

/* calls.c */
void call_begin(struct replay *trace, struct location *location, struct node *site);
void call_end(struct replay *trace, struct location *location);

/* Settles all that still wait. */
void calls_finish(struct replay *trace);
void calls_free(struct replay *trace);

/* messages.c */

/* Takes an event of a message or a request into the location's call. */
void message_event(struct replay *trace, struct location *location, const struct event *event);

/* Once its call has ended, a half looks for the other. */
void message_offer(struct replay *trace, struct trace_process *process, struct half *half);
void messages_finish(struct replay *trace, struct trace_process *process);
void half_release(struct replay *trace, struct half *half);

/* A new one of the call, with the caller as its user. */
struct half *half_create(struct replay *trace, const struct call *call, bool receives);

/* The world rank that an event of that process means; negative if there is none. */
int comm_rank(const struct comm *comm, const struct trace_process *process, int named);

/* collectives.c */

/* `start` is the request that the event completes, or NULL. */
void collective_event(struct location *location, const struct event *event, struct half *start);
void collective_join(struct replay *trace, struct trace_process *process, struct call_part *part,
                     const struct party *party);
void meeting_release(struct replay *trace, struct meeting *meeting);

/* guesses.c: for traces that tell when requests start, but not which call completes them. */
void guess_from_call(struct replay *trace, struct call *call);
void guess_receipt(struct replay *trace, struct call *call);

/* glimpse.c */
void glimpse_call(struct replay *trace, const struct call *call);

/* scene.c: runs the patterns. */
struct scene *scene_create(void);
void scene_destroy(struct scene *scene);
void scene_examine(struct replay *trace, const struct call *call);
