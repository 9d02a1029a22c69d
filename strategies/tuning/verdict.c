#include "strategies/tuning/verdict.h"

#include "base/statistics.h"

/* Looking after each pair would add to the false gains, so an early end needs far more. */
static const double CONFIDENCE = 0.95, EARLY_CONFIDENCE = 0.999, FUTILE_CONFIDENCE = 0.9;
static const double LEAST_GAIN = 1.01;
enum { FEWEST_FOR_EARLY_END = 3 };

static void judge(struct verdict *verdict, const double *gains)
{
    size_t pairs = (size_t)verdict->pairs;
    struct interval interval = statistics_interval(gains, pairs, CONFIDENCE);
    verdict->ratio = pairs ? exp(interval.mean) : NAN;
    verdict->low = pairs > 1 ? exp(interval.low) : NAN;
    verdict->high = pairs > 1 ? exp(interval.high) : NAN;
    verdict->gain = verdict->low > LEAST_GAIN;
    verdict->settled =
        pairs == MOST_PAIRS ||
        (pairs >= FEWEST_FOR_EARLY_END &&
         (exp(statistics_interval(gains, pairs, EARLY_CONFIDENCE).low) > LEAST_GAIN ||
          exp(statistics_interval(gains, pairs, FUTILE_CONFIDENCE).high) < LEAST_GAIN));
}

struct verdict verdict_of(const struct db_tuning *tuning)
{
    struct verdict verdict = {0};
    double gains[MOST_PAIRS] = {0};
    VEC_EACH (trial, tuning->trials) {
        if (trial->purpose != TRIAL_CONFIRMATION || trial->status == TRIAL_RUNNING ||
            trial->status == TRIAL_INTERRUPTED)
            continue;
        bool candidate = setting_changes(&trial->setting) > 0;
        /* The earlier one was rejected at the time, and has been taken back since. */
        if (candidate && verdict.begun && !setting_equals(&trial->setting, &verdict.candidate))
            verdict = (struct verdict){0};
        if (verdict.pairs == MOST_PAIRS || (!candidate && !verdict.begun))
            continue;
        if (trial->status != TRIAL_OK) {
            verdict = candidate ? (struct verdict){0} : verdict;
            continue;
        }
        if (candidate) {
            verdict.begun = true;
            verdict.candidate = trial->setting;
        }
        gains[verdict.pairs] = (verdict.half_pair ? gains[verdict.pairs] : 0) +
                               (candidate ? -1 : 1) * history_cost(tuning, trial);
        verdict.pairs += verdict.half_pair;
        verdict.half_pair = !verdict.half_pair;
    }
    VEC_EACH (trial, tuning->trials)
        if (trial->differs && setting_equals(&trial->setting, &verdict.candidate))
            verdict = (struct verdict){0};
    verdict.candidate_next = verdict.pairs % 2 == verdict.half_pair;
    judge(&verdict, gains);
    return verdict;
}
