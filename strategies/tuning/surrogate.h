/* A Gaussian process that predicts the cost of any setting from the trials so far. */
#pragma once

#include "strategies/tuning/history.h"

/* The history must have a finished trial. */
struct surrogate *surrogate_fit(const struct space *space, const struct history *history,
                                struct random *random);
void surrogate_destroy(struct surrogate *surrogate);

double surrogate_cost(const struct surrogate *surrogate, const struct setting *setting);

/* The improvement on the best so far that a trial of the setting is expected to bring. */
double surrogate_promise(const struct surrogate *surrogate, const struct setting *setting);

/* By how many standard deviations `a` costs more than `b`. */
double surrogate_contrast(const struct surrogate *surrogate, const struct setting *a,
                          const struct setting *b);
