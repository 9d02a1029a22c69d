/* What to run next. It follows from the recorded trials alone, so a tuning can resume anywhere. */
#pragma once

#include "strategies/tuning/method.h"

struct schedule {
    const struct space *space;
    const struct method *method;
    uint64_t seed;
    size_t runs;   /* the most starts of the command */
    double budget; /* seconds for all; may be infinite */
};

struct turn {
    enum trial_purpose purpose;
    struct setting setting;
    double to_beat; /* the best value so far, if a trial far behind it may be stopped; else NaN */
};

/* False when nothing is left to run. */
bool schedule_next(const struct schedule *schedule, const struct db_tuning *tuning,
                   struct turn *turn);

/* The median of the baseline's trials, or NaN. */
double schedule_baseline_seconds(const struct db_tuning *tuning);

/* The most runs that the tuning will still make, and about how long they take; NaN if unknown. */
size_t schedule_runs_left(const struct schedule *schedule, const struct db_tuning *tuning);
double schedule_seconds_left(const struct schedule *schedule, const struct db_tuning *tuning);

/* The runs beside one of each setting that a tuning can use. */
size_t schedule_extra_runs(void);

/* Fills in the candidate, the verdict and the effects. Unless it is `final`, only a verdict that is
 * settled is a gain. */
void schedule_conclude(const struct schedule *schedule, struct db_tuning *tuning, bool final);
