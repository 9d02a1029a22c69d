/* The evidence as the data model's objects: steps, ranks and named places. It is built anew after
 * each experiment; keys stay the same from one to the next. */
#pragma once

#include "asl/eval.h"
#include "engine/frames.h"

/* An attribute's value at a place. */
struct cell {
    bool present;
    double value;
    double examined, calls; /* the seconds and calls that it was scaled from */
    double judged;          /* the place's seconds that those speak for */
    int first, last;        /* experiments that gave it */
};

struct rank {
    const struct process *process;
    struct step *step;
    int number;
    int threads;
    double mpi_time, setup_time;
    int destinations, sources;
    size_t index; /* in its step */
};

struct place {
    uint64_t key;
    struct step *step;
    struct frame frame;
    const char *call; /* NULL for a function */
    enum call_kind kind;
    struct cell *cells;      /* by column */
    bool listed;             /* a finding is there */
    struct place *whole;     /* the same place on all ranks; itself for that one */
    const struct rank *rank; /* NULL for the whole */
    VEC(struct place *) ranks;
    VEC(const struct address *) addresses; /* of a whole site */
    double hottest;                        /* the time of a whole function's line */
};

struct step {
    int id;
    uint64_t world; /* 0 without MPI */
    int size;       /* of the world */
    double core_time;
    VEC(struct rank *) ranks;      /* ascending */
    struct table sites, functions; /* whole places, by key */
    struct table site_at;          /* by address */
    struct table flows;            /* flows.c's */
};

struct model {
    const struct evidence *evidence;
    struct frames *frames;
    struct arena arena;
    VEC(struct step *) steps;
    VEC(struct place *) places; /* all, of ranks too */
    double core_time, wall_time;
    size_t time, blocked_time, samples, calls, source; /* columns */
};

struct model *model_create(struct evidence *evidence, struct frames *frames, double wall_time);
void model_destroy(struct model *model);

/* NULL if that rank was not measured. */
const struct rank *step_rank(const struct step *step, int64_t number);

double place_time(const struct model *model, const struct place *place);

/* Whether a process only starts others, as mpirun does. */
bool is_launcher(const struct process *process);

/* The CPU time of a process that samples have seen. */
double sampled_time(const struct model *model, const struct process *process);
