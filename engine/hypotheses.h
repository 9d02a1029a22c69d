/* Instantiates properties over the model, from the top ones down through those that hold. */
#pragma once

#include "engine/attributes.h"
#include "engine/search.h"

enum status {
    STATUS_OPEN, /* it reads something that is not known */
    STATUS_REJECTED,
    STATUS_HOLDS,
    STATUS_SUPERSEDED, /* it holds, but is left to others to report */
};

/* A property at one subject. It lives as long as the search; the second half is the latest
 * round's. */
struct hypothesis {
    int id, property;
    VEC(int) experiments;
    int round; /* in which it was last evaluated */
    struct {
        uint64_t digest; /* 0 if it must be written anew */
        int parent, step, place;
    } stored; /* what the database has of it */

    const struct hypothesis *parent;
    const void *subject;
    const struct step *step;
    const struct place *place; /* NULL if the subject is none */
    const struct place *shown; /* the same, unless a PLACE clause names another */
    const struct rank *rank;   /* if the subject is one */
    enum status status;
    double severity; /* NaN if it has none */
    bool lacking;    /* it is open for want of a measurement */
    bool pastless;   /* or of an earlier run */
    const struct reading *readings;
    size_t reading_count;
    size_t deciding; /* of the readings, the first so many were needed for its status */
    /* For one that holds and is large enough to be listed: */
    double confidence;
    const struct cause *cause;
    const char *advice, *tune;
    VEC(int) ranks;
    bool listed;
};

struct hypotheses {
    const struct asl_program *program;
    const struct strategy *strategy;
    struct settings settings;
    const struct binding *binding;
    struct past *past; /* may be NULL */
    struct table all;
    int last_id, round;

    VEC(struct hypothesis *) current; /* by property, each after the one that it refines */
    double *totals;                   /* severities, by property */
    struct causes causes;
};

/* Evaluates all that the model allows, and decides which are listed as findings. The results are
 * valid while the model is. */
void hypotheses_evaluate(struct hypotheses *hypotheses, struct model *model);

/* Makes the model the one that readers read, without evaluating anything. */
void hypotheses_prepare(struct hypotheses *hypotheses, struct model *model);

/* A reader of the latest model. The caller frees its `readings` and `sets`. */
struct reader_state hypotheses_reader(struct hypotheses *hypotheses);

/* An object that a property, a figure or a query is about. */
struct subject {
    const void *object;
    uint64_t key;            /* it stays the same from one model to the next */
    const struct step *step; /* for the run, its first */
    const struct place *place;
    const struct rank *rank;
};

typedef VEC(struct subject) subject_list;

/* NULL unless it was instantiated. */
const struct hypothesis *hypotheses_find(const struct hypotheses *hypotheses, int property,
                                         struct subject subject);

/* All objects of the class, with places over all their ranks. The caller frees the list. */
subject_list subjects_of(const struct binding *binding, const struct model *model, int class);

/* Forgets all, as is needed when the steps have changed. */
void hypotheses_clear(struct hypotheses *hypotheses);

/* Whether the strategy covers the property and all that it refines. */
bool hypotheses_cover(const struct hypotheses *hypotheses, int property);

static inline bool hypothesis_holds(const struct hypothesis *hypothesis)
{
    return hypothesis->status >= STATUS_HOLDS;
}
