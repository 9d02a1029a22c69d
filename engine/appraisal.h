/* The evidence of one run with the hypotheses about it, wherever the evidence comes from. */
#pragma once

#include "engine/hypotheses.h"

struct appraisal {
    struct evidence evidence;
    struct binding *binding;
    struct frames *frames;
    struct model *model; /* NULL before the first evaluation */
    struct hypotheses hypotheses;
};

/* Of the options it reads the program, the strategy and the threshold. `run` is where its id will
 * be, for those before it in the database, which may be NULL. It must be closed either way; so may
 * a zeroed one. */
int appraisal_open(struct appraisal *appraisal, const struct search_options *options, struct db *db,
                   const int64_t *run, struct error *error);
void appraisal_close(struct appraisal *appraisal);

/* Makes it ready for another run. */
void appraisal_clear(struct appraisal *appraisal);

/* Builds the model anew, and evaluates the hypotheses on it. */
void appraisal_evaluate(struct appraisal *appraisal, double wall_seconds);
