/* Runs compiled patterns on matched events. */
#pragma once

#include "agents/match/events.h"
#include "asl/formula.h"

/* The program must outlive it. */
struct patterns *patterns_create(const struct asl_program *program);
void patterns_destroy(struct patterns *patterns);

/* What must be fetched for a pattern beyond the partners of the transfers that a call completes. */
enum {
    NEEDS_LATER = 1,   /* the messages that the rank receives next */
    NEEDS_STARTED = 2, /* the receipts of the sends that the call only starts */
};
unsigned patterns_needs(const struct patterns *patterns, int index);

struct match {
    bool known;                     /* false if the pattern reads something that was not matched */
    double value;                   /* summed over the call's events; 0 if it holds for none */
    const struct event_call *cause; /* of the event with the largest value */
};

/* What a pattern adds to the place of `call`. It looks for the cause only if asked. */
struct match patterns_run(struct patterns *patterns, int index, const struct event_call *call,
                          bool with_cause);

/* Patterns on locks are at the sites of threads, and all others at those of MPI. */
bool patterns_on_locks(const struct patterns *patterns, int index);
struct match patterns_run_lock(struct patterns *patterns, int index, const struct event_lock *lock);

/* A formula serves for calls that lie at the same addresses as the one that it was made for, and
 * differ from it only in their doubles other than `locked_out`. patterns_fold is asl_formula_add.
 */
struct asl_formula *patterns_formula(struct patterns *patterns);
const double *patterns_fold(struct patterns *patterns, struct asl_formula *formula, int index,
                            const struct event_call *call);
