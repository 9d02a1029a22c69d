/* What the parts of the node agent share. */
#pragma once

#include "agents/match/patterns.h"
#include "agents/match/ring.h"
#include "agents/match/sample.h"
#include "agents/node/sampler.h"
#include "agents/node/timebase.h"
#include "agents/wire/wire.h"
#include "base/table.h"

static const double CENSUS_HERTZ = 100;

enum instrument_id {
#define INSTRUMENT(name) INSTRUMENT_##name,
#include "agents/node/instruments.def"
    INSTRUMENT_COUNT
};

enum { SITE_VALUES = 11 };

/* What the agent knows of one of a process's MPI sites. */
struct site {
    uint64_t key;               /* its place */
    double calls, pending;      /* as last reported */
    double values[SITE_VALUES]; /* likewise */
    bool examined_anew;         /* since the last report */
    uint32_t tried[STRATA];     /* the last experiment that examined a call of each stratum */
    struct table tallies;       /* by pattern */
    struct call_sample sample;
    bool sample_changed; /* since it was last sent */
};

/* A sample outside MPI, kept to compare ranks. */
struct moment {
    uint64_t ticks, path;
    float weight;
    uint32_t caller; /* a digest of the return address, which is alike within one function */
    int tid : 31;
    bool blocked : 1;
};

struct process {
    uint64_t id;
    int pid, rank;
    int memory; /* the descriptor of `shared` */
    char *program;
    struct shared *shared;
    struct ring ring;
    uint64_t world;          /* 0 until it is a rank */
    uint64_t ended;          /* in ticks; 0 while it runs */
    bool exited;             /* through exit(), or an exec if it is no rank */
    char *successor;         /* the note on another program that was seen in its place */
    bool announced, retired; /* the engine has heard of it; has heard of its end */
    bool pooled;             /* it is reported only within its node's sums */
    bool settled;            /* it is sampled at a light agent's rate */
    double greeted, mpi_time;
    double seen_ending, farewell; /* of one that is awaited; when its last report went out */
    VEC(struct site) sites;
    VEC(uint64_t) sent_counts;          /* as last reported, for each destination */
    uint64_t size_counts[SIZE_CLASSES]; /* likewise */

    struct sampler *sampler;
    struct space *space;
    struct usage usage;
    uint32_t unloads;
    uint64_t timer_tail, trace_tail;
    double looked, least_hertz;
    bool sampled;      /* at work, at least once */
    double locked_out; /* the seconds for which its threads have waited for locks */
    VEC(struct moment) history;
    uint64_t forgotten; /* the time before which the history is gone */

    struct table ledger, shares;        /* ledger.c's */
    struct table meters, meter_objects; /* meters.c's */
    void *states[INSTRUMENT_COUNT];

    uint64_t long_tail;
    uint64_t cursor; /* how far the current window has come in the ring */
    uint64_t quota;  /* what is left of its share of the window */
};

/* What an experiment asks for. Examined calls keep it alive until they are matched. */
struct order {
    struct wire_order asked; /* without its lists */
    struct table places;
    VEC(int) patterns;
    bool *causes; /* by pattern */
    unsigned needs;
    unsigned users;
};

struct agent {
    struct link link;
    const char *contact;
    uint64_t node;   /* the engine's number for it */
    uint64_t serial; /* of the last order that it has reported on */
    struct timebase timebase;
    struct asl_program *program; /* NULL until the engine has answered */
    struct patterns *patterns;
    VEC(struct process *) processes;
    uint64_t process_count;
    struct table ranks; /* processes by world and rank */
    struct objects *objects;
    struct table told; /* the keys of objects, places and notes that the engine has */
    double hertz;
    double fast_hertz; /* the latest rate above the census's, and its time in ticks */
    uint64_t fast_from, fast_until;
    double attentive;             /* until then it looks more often, as a rank was seen to block */
    double tapped;                /* when a tap was last drained: its ring is small */
    double start, stop;           /* of the search, on the engine's clock */
    bool closing;                 /* the command has ended */
    double closed;                /* when we heard of that */
    uint64_t examined, unmatched; /* calls, of processes that are gone too */
    double sample_count, call_count, poll_count;
    struct table blame; /* not yet reported */
    struct questions *questions;
    struct subjects *subjects;
    void *states[INSTRUMENT_COUNT];
    double instrument_cost; /* the core-seconds that instruments have taken from the program */
    double unlisted;        /* the core time of processes that were not worth a report */
    struct wire_manner manner;
    bool spooling; /* there is no engine, so places have no addresses */
    bool mortal;   /* the end of a batch step may kill it */
    struct table pools;
};

/* While it is, what happens in the process is not counted. */
static inline bool process_is_paused(const struct process *process)
{
    return process->shared->paused;
}
