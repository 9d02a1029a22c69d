/* The evidence as the data model's objects: steps, ranks and named places. It is built anew after
 * each experiment; keys stay the same from one to the next. */
#pragma once

#include "asl/eval.h"
#include "engine/cells.h"
#include "engine/frames.h"

/* The number of the one rank that stands for a pool. Its values are the means of the pool's. */
enum { POOL_RANK = -1 };

struct rank {
    const struct process *process;
    struct step *step;
    int number;
    int threads;
    double weight; /* how many ranks it stands for */
    double mpi_time, setup_time;
    int destinations, sources;
    size_t index; /* in its step */
    cell_list cells;
    VEC(const struct place *) places;
};

/* Time at a place, with the path that led there; that starts at the place itself. */
struct route {
    struct frame_list path;
    double seconds;
    const struct address *address; /* of the innermost step, which may be a system library's */
};

struct place {
    uint64_t key;
    struct step *step;
    struct frame frame;
    const char *class;
    const char *call, *label; /* either may be NULL */
    enum call_kind kind;      /* of an MPI site */
    cell_list cells;
    bool listed;             /* a finding is there */
    double problem_time;     /* of the whole; see coverage.h */
    struct place *whole;     /* the same place on all ranks; itself for that one */
    const struct rank *rank; /* NULL for the whole */
    double weight;           /* on a rank: how many of those that it stands for have the place */
    VEC(struct place *) ranks;
    /* The rest is the whole's. */
    VEC(const struct address *) addresses; /* of a site */
    VEC(struct route) routes;
    VEC(struct place *) lines; /* of a function */
    struct place *function;    /* of a line */
};

struct step {
    int id;
    uint64_t world; /* 0 without MPI */
    int size;       /* of the world */
    double core_time, problem_time;
    VEC(struct rank *) ranks; /* ascending */
    const struct pool *pool;  /* NULL if every rank is reported singly */
    double measured;          /* the ranks' weights */
    struct table nodes;       /* the indices of those that have its ranks */
    const struct place *typical_node;
    cell_list cells;               /* of its ranks, together */
    struct table places;           /* the whole ones, by key */
    struct table sites, functions; /* MPI's sites and the functions among those */
    struct table site_at;          /* MPI's, by address */
    struct table flows;            /* flows.c's */
};

struct model {
    const struct evidence *evidence;
    struct frames *frames;
    struct arena arena;
    VEC(struct step *) steps;
    VEC(struct place *) places; /* all, of ranks too */
    double core_time, wall_time;
    bool covered; /* the places have their problem_time */
    size_t time, blocked_time, faulting_time, serial_time, samples, calls, source,
        callers; /* columns */
    size_t entries, is_focus, peak_memory;
    size_t unsampled_time, refused_threads;
    const struct allocation *allocation; /* once it has been worked out */
};

struct model *model_create(struct evidence *evidence, struct frames *frames, double wall_time);
void model_destroy(struct model *model);

/* NULL if that rank was not measured. */
const struct rank *step_rank(const struct step *step, int64_t number);

double place_time(const struct model *model, const struct place *place);

/* Whether the value is time, on or off the CPU, at a call path. */
bool is_profile(const struct model *model, const struct value *value);

/* Whether a process only starts others, as mpirun does. */
bool is_launcher(const struct process *process);

/* The CPU time of a process that samples have seen. */
double sampled_time(const struct model *model, const struct process *process);

/* The same in another run of the program, even if that was built anew. Without the line, it is the
 * same for a function's places that are alike. */
uint64_t place_name_key(const struct place *place, bool with_line);

/* The most cores that a step has working. */
double model_cores(const struct model *model);
