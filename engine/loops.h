/* The hot loops that the lab studies, as the parts of the inquiry `lab` share them. */
#pragma once

#include "agents/wire/study.h"
#include "engine/inquiry.h"

struct hot_loop {
    struct study study;
    const struct process *process; /* in which it was captured */
    uint64_t object;
    struct binary binary;
    struct source_frame place; /* of the branch that closes it */
    int first_line, last_line;
    double seconds;          /* of the nest, on all ranks of the step */
    double spent[MOST_CODE]; /* that, by instruction */
    bool asked, answered;
};

typedef VEC(struct hot_loop *) loop_list;

/* The decoded functions, from one round to the next. */
struct loop_finder {
    struct table functions;
};

/* Adds the nests of the step that take at least `seconds` and are not known yet. */
void loops_find(struct loop_finder *finder, struct model *model, const struct step *step,
                double seconds, loop_list *loops);
void loop_finder_free(struct loop_finder *finder);

/* Sets its `seconds` and `spent`, and returns its step; NULL if its process is in none. */
const struct step *loop_weigh(struct hot_loop *loop, const struct model *model);
double loop_seconds_on(const struct hot_loop *loop, const struct model *model,
                       const struct process *process, double *spent);
bool loop_mostly_faults(const struct hot_loop *loop, const struct model *model);

struct source_frame loop_source(const struct hot_loop *loop, struct frames *frames,
                                uint32_t instruction);
const char *loop_name(const struct hot_loop *loop, struct model *model);
const char *loop_variable(const struct hot_loop *loop, struct model *model, int variable);

/* The accesses of one line to one variable, for one iteration. */
struct loop_access {
    uint32_t instruction; /* the one with the most misses */
    const char *variable;
    double outcomes[MOST_LEVELS][OUTCOME_COUNT], shared;
};

/* The caller frees the values. */
struct table loop_accesses(const struct hot_loop *loop, struct model *model);

/* Makes a study's result the evidence of Loop, Access and Operation places. */
void loop_add_evidence(struct desk *desk, const struct hot_loop *loop, const struct step *step);

/* Has it stored for `explain`. */
void loop_record(struct desk *desk, const struct hot_loop *loop, const struct step *step);
