/* What the trials so far say of each setting. A cost is the logarithm of the objective, negated if
 * that is maximised, so that lower is better and noise is of one size everywhere. */
#pragma once

#include "base/table.h"
#include "strategies/tuning/space.h"

struct observation {
    struct setting setting;
    double cost;   /* the mean; for trials that were stopped, a little more than they had reached */
    int count;     /* of the trials in that mean */
    bool finished; /* one of them ran to its end */
    bool failed;   /* some trial crashed, hung or was wrong */
};

struct history {
    struct table observations; /* by setting_key, in the order of their first trials */
    double squares;            /* of the costs about their settings' means */
    int freedom;
};

struct history history_of(const struct db_tuning *tuning);
void history_free(struct history *history);

/* NULL if the setting was not tried. */
const struct observation *history_find(const struct history *history,
                                       const struct setting *setting);

/* Whether repeated trials gave the very same figure, as counts of iterations do. */
bool history_is_exact(const struct history *history);

static inline double history_cost(const struct db_tuning *tuning, const struct db_trial *trial)
{
    return tuning->maximize ? -log(trial->value) : log(trial->value);
}
