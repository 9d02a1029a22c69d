#include "strategies/tuning/schedule.h"

#include "base/statistics.h"
#include "strategies/tuning/ranking.h"
#include "strategies/tuning/verdict.h"

enum {
    RUNS_FOR_TWO_BASELINES = 12, /* the second shows the noise, and is not a cold start */
    RECHECKED = 3,               /* of a space that is used up, so many of the best run again */
    BASELINES_FOR_REJECTION = 3, /* fewer may agree on a measurement by chance */
    MOST_BASELINE_FAILURES = 3,
    SPARE_BUILDS = 20, /* failed builds start nothing, and may outnumber the runs by this */
};

static const double TIME_MARGIN = 1.1;

struct tally {
    size_t runs, unbuilt, baselines, baseline_failures;
    size_t differing, recorded_baselines;
    double trial_seconds; /* what one more run is expected to take, with all around it */
    double best;
};

double schedule_baseline_seconds(const struct db_tuning *tuning)
{
    VEC(double) seconds = {0};
    VEC_EACH (trial, tuning->trials)
        if (trial->status == TRIAL_OK && trial->purpose != TRIAL_SEARCH &&
            !setting_changes(&trial->setting))
            VEC_PUSH(seconds, trial->seconds);
    double median = statistics_median(seconds.items, seconds.count);
    VEC_FREE(seconds);
    return median;
}

static struct tally count(const struct db_tuning *tuning)
{
    struct tally tally = {.runs = db_tuning_runs(tuning), .best = NAN};
    double around = tuning->seconds;
    tally.unbuilt = tuning->trials.count - tally.runs;
    VEC_EACH (trial, tuning->trials) {
        around -= fmax(0, trial->seconds);
        if (trial->purpose == TRIAL_SEARCH || trial->status == TRIAL_INTERRUPTED)
            continue;
        if (!setting_changes(&trial->setting))
            ++*(trial->status == TRIAL_OK ? &tally.baselines : &tally.baseline_failures);
        tally.differing += trial->differs;
        tally.recorded_baselines += !setting_changes(&trial->setting) && trial->outputs.size;
        if (trial->status == TRIAL_OK)
            tally.best = (tuning->maximize ? fmax : fmin)(tally.best, trial->value);
    }
    tally.trial_seconds =
        schedule_baseline_seconds(tuning) + fmax(0, around) / fmax(1, (double)tuning->trials.count);
    return tally;
}

/* The runs that both limits still have room for. */
static size_t room(const struct schedule *schedule, const struct db_tuning *tuning,
                   const struct tally *tally)
{
    double by_time = (schedule->budget - tuning->seconds) / (TIME_MARGIN * tally->trial_seconds);
    if (tuning->seconds >= schedule->budget || tally->runs >= schedule->runs)
        return 0;
    return (size_t)fmin((double)(schedule->runs - tally->runs), by_time);
}

/* The runs that are kept for the confirmation, of so many in all. */
static size_t reserve(size_t runs)
{
    if (runs < 11)
        return runs < 6 ? 0 : 4;
    return 2 * (size_t)fmin(fmax(floor((double)runs / 7), 3), MOST_PAIRS);
}

static bool explore(const struct schedule *schedule, const struct db_tuning *tuning,
                    const struct history *history, struct turn *turn)
{
    struct random random = {hash_add(schedule->seed, tuning->trials.count)};
    if (schedule->method->propose(schedule->space, history, &random, &turn->setting))
        return true;
    struct setting best[RECHECKED];
    size_t ranked = history_is_exact(history) || history->observations.entries.count < 3
                        ? 0
                        : ranking_best(schedule->space, history, best, RECHECKED);
    turn->to_beat = NAN;
    for (size_t i = 0; i < ranked; i++) {
        turn->setting = best[i];
        if (history_find(history, &best[i])->count < 2)
            return true;
    }
    return false;
}

bool schedule_next(const struct schedule *schedule, const struct db_tuning *tuning,
                   struct turn *turn)
{
    struct tally tally = count(tuning);
    struct verdict verdict = verdict_of(tuning);
    size_t left = room(schedule, tuning, &tally), all = tally.runs + left;
    *turn = (struct turn){.purpose = TRIAL_BASELINE, .to_beat = NAN};
    if (!left || tally.baseline_failures >= (tally.baselines ? MOST_BASELINE_FAILURES : 1))
        return false;
    if (!tally.baselines ||
        (tally.baselines < 2 && all >= RUNS_FOR_TWO_BASELINES && !verdict.begun))
        return true;
    if (tally.differing && tally.recorded_baselines < BASELINES_FOR_REJECTION && !verdict.begun &&
        left > reserve(all))
        return true;
    if (!verdict.begun) {
        struct history history = history_of(tuning);
        *turn = (struct turn){.purpose = TRIAL_EXPLORATION, .to_beat = tally.best};
        bool exploring = left > reserve(all) && tally.unbuilt < schedule->runs + SPARE_BUILDS &&
                         explore(schedule, tuning, &history, turn);
        if (!exploring)
            ranking_best(schedule->space, &history, &verdict.candidate, 1);
        history_free(&history);
        if (exploring)
            return true;
    }
    *turn = (struct turn){.purpose = TRIAL_CONFIRMATION, .to_beat = NAN};
    if (verdict.candidate_next)
        turn->setting = verdict.candidate;
    return setting_changes(&verdict.candidate) && !verdict.settled &&
           (verdict.half_pair || left > 1);
}

size_t schedule_extra_runs(void)
{
    return 1 + 2 * RECHECKED + 2 * MOST_PAIRS;
}

size_t schedule_runs_left(const struct schedule *schedule, const struct db_tuning *tuning)
{
    struct tally tally = count(tuning);
    struct verdict verdict = verdict_of(tuning);
    double wanted = space_size(schedule->space) + (double)schedule_extra_runs();
    VEC_EACH (trial, tuning->trials)
        wanted -= trial->purpose != TRIAL_SEARCH && trial->status != TRIAL_INTERRUPTED;
    if (verdict.begun)
        wanted = verdict.settled ? 0 : 2 * (MOST_PAIRS - verdict.pairs) - verdict.half_pair;
    return (size_t)fmin((double)room(schedule, tuning, &tally), fmax(0, wanted));
}

double schedule_seconds_left(const struct schedule *schedule, const struct db_tuning *tuning)
{
    return (double)schedule_runs_left(schedule, tuning) * count(tuning).trial_seconds;
}

static const char *why_no_gain(const struct db_tuning *tuning, const struct history *history,
                               bool final)
{
    size_t finished = 0, differing = 0;
    VEC_EACH (trial, tuning->trials)
        differing += trial->differs;
    TABLE_EACH (struct observation, seen, history->observations)
        finished += seen->count && !seen->failed && setting_changes(&seen->setting);
    if (!final)
        return "the tuning is not finished";
    if (!finished && differing)
        return "no other setting was shown to give the baseline's results";
    if (!finished)
        return history->observations.entries.count > 1 ? "every other setting that was tried failed"
                                                       : "no other setting was tried";
    if (!setting_changes(&tuning->candidate))
        return "the baseline is the best setting that was tried";
    return tuning->pairs < 2 ? "the limits left too few runs to confirm the best setting"
                             : "fresh runs did not confirm the best setting";
}

void schedule_conclude(const struct schedule *schedule, struct db_tuning *tuning, bool final)
{
    struct history history = history_of(tuning);
    struct verdict verdict = verdict_of(tuning);
    if (!verdict.begun)
        ranking_best(schedule->space, &history, &verdict.candidate, 1);
    tuning->candidate = verdict.candidate;
    tuning->pairs = verdict.pairs;
    tuning->ratio = verdict.ratio;
    tuning->low = verdict.low;
    tuning->high = verdict.high;
    tuning->improved = verdict.gain && (final || verdict.settled);
    tuning->reason = tuning->improved ? NULL : why_no_gain(tuning, &history, final);
    ranking_effects(schedule->space, &history, tuning);
    history_free(&history);
}
