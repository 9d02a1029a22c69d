/* All is worked out on the logarithms of costs. The history is cut at its change points: those that
 * the user has accepted, and lasting gains. The early nights of the last part are the baseline, so
 * a slowdown that creeps in, or that was missed once, does not become a part of it. */
#include "strategies/nightly/judge.h"

#include "base/statistics.h"
#include "engine/settings.h"

#include <math.h>

static const double MAD_SCALE = 1.4826;  /* makes a median deviation a standard one */
static const double MEDIAN_ERROR = 1.25; /* over that of a mean */
static const double OUTLIER = 3;         /* standard deviations */
static const double LEAST_NOISE = 0.005;
/* Nights whose noise is so many times that of one night's runs differ as a whole. Reruns do not
 * average that away. */
static const double BETWEEN_NIGHTS = 3;
/* Standard errors: within the first of the sensitivity it reruns; a gain needs the second on top of
 * the certainty. */
static const double SUSPICION = 3, SURPLUS = 1.5;
enum { BASELINE_NIGHTS = 20, MOST_NIGHTS = 400, LASTING = 3, LEAST_RUNS = 3 };

typedef VEC(double) number_list;

struct level {
    double mean;
    size_t count; /* of the values that are no outliers */
};

struct judge_rules judge_rules_of(const struct asl_program *program)
{
    return (struct judge_rules){
        log1p(settings_constant(program, "least_slowdown")),
        log1p(settings_constant(program, "nightly_sensitivity")),
        settings_constant(program, "nightly_certainty"),
        (size_t)fmin(fmax(settings_constant(program, "nightly_nights"), 2), MOST_NIGHTS),
        (size_t)fmin(fmax(settings_constant(program, "nightly_runs"), 1), MOST_NIGHTS)};
}

static void add_deviations(number_list *deviations, const double *values, size_t count)
{
    double median = statistics_median(values, count);
    for (size_t i = 0; i < count && count > 1; i++)
        VEC_PUSH(*deviations, fabs(values[i] - median));
}

/* The root mean square of those that are no outliers. The median alone is too rough for a few. */
static double noise_of(const number_list *deviations)
{
    double limit = (OUTLIER + 6 / (double)deviations->count) * MAD_SCALE *
                   statistics_median(deviations->items, deviations->count);
    double squares = 0, count = 0;
    VEC_EACH (deviation, *deviations) {
        squares += *deviation <= limit ? *deviation * *deviation : 0;
        count += *deviation <= limit;
    }
    return fmax(count > 1 ? sqrt(squares / (count - 1)) : 0, LEAST_NOISE);
}

static double second_largest(const number_list *numbers)
{
    double largest = 0, second = 0;
    VEC_EACH (number, *numbers) {
        second = fmax(second, fmin(largest, *number));
        largest = fmax(largest, *number);
    }
    return second;
}

static struct level level_of(const double *values, size_t count, double noise)
{
    double median = statistics_median(values, count), sum = 0;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        bool near = fabs(values[i] - median) <= OUTLIER * noise;
        sum += near ? values[i] : 0;
        kept += near;
    }
    return kept ? (struct level){sum / (double)kept, kept} : (struct level){median, 1};
}

/* The nights that are no open alarms. */
struct past {
    number_list costs;
    VEC(const struct db_night *) nights;
    size_t start; /* of the last part */
    number_list deviations;
};

/* The start of the clearest lasting gain within the last part, or 0. */
static size_t find_gain(const struct judge_rules *rules, const struct past *past)
{
    const double *costs = past->costs.items + past->start;
    size_t count = past->costs.count - past->start, best = 0;
    double clearest = rules->certainty + SURPLUS;
    for (size_t split = LASTING; split + LASTING <= count; split++) {
        number_list deviations = {0};
        add_deviations(&deviations, costs, split);
        add_deviations(&deviations, costs + split, count - split);
        double before = statistics_median(costs, split),
               after = statistics_median(costs + split, count - split);
        double gain = before - after, weight = 1 / (double)split + 1 / (double)(count - split);
        double clarity =
            (gain - rules->least) / (MEDIAN_ERROR * noise_of(&deviations) * sqrt(weight));
        VEC_FREE(deviations);
        bool sharp = costs[split - 1] - costs[split] > gain / 2;
        if (clarity > clearest && sharp) {
            clearest = clarity;
            best = past->start + split;
        }
    }
    return best;
}

static void end_part(struct past *past, size_t end)
{
    if (end > past->start)
        add_deviations(&past->deviations, past->costs.items + past->start, end - past->start);
    past->start = end;
}

static struct past past_of(const struct judge_rules *rules, const night_list *history, double sign)
{
    struct past past = {0};
    for (size_t i = 0; i < history->count; i++) {
        const struct db_night *night = &history->items[i];
        if (night->accepted)
            end_part(&past, past.costs.count);
        if ((night->status == NIGHT_REGRESSION && !night->accepted) ||
            (past.costs.count - past.start >= BASELINE_NIGHTS && i + MOST_NIGHTS < history->count))
            continue;
        VEC_PUSH(past.costs, sign * log(night->value));
        VEC_PUSH(past.nights, night);
    }
    for (size_t gain; past.costs.count && (gain = find_gain(rules, &past));)
        end_part(&past, gain);
    return past;
}

/* The earliest of the nights since which all have been nearer to tonight than to the baseline. */
static const struct db_night *onset_of(const night_list *history, double sign, double middle)
{
    const struct db_night *first = NULL;
    for (size_t i = history->count;
         i-- > 0 && !history->items[i].accepted && sign * log(history->items[i].value) > middle;)
        first = &history->items[i];
    return first;
}

/* The latest that is within the noise of the baseline, and else the nearest. */
static const struct db_night *typical_of(const struct past *past, double baseline, double noise)
{
    const struct db_night *typical = NULL;
    double nearest = INFINITY;
    for (size_t i = past->start; i < past->costs.count; i++) {
        double distance = fmax(fabs(past->costs.items[i] - baseline), noise);
        if (past->nights.items[i]->comparable && distance <= nearest) {
            nearest = distance;
            typical = past->nights.items[i];
        }
    }
    return typical;
}

static void weigh(const struct judge_rules *rules, struct past *past, const number_list *tonight,
                  double sign, struct judgement *judgement)
{
    size_t nights = past->costs.count - past->start, runs = tonight->count;
    nights = nights < BASELINE_NIGHTS ? nights : BASELINE_NIGHTS;
    const double *early = past->costs.items + past->start;
    add_deviations(&past->deviations, early, nights);
    number_list own = {0};
    add_deviations(&own, tonight->items, runs);
    double between = noise_of(&past->deviations),
           within = runs < LEAST_RUNS ? between : noise_of(&own);
    bool drifts = between > BETWEEN_NIGHTS * fmax(within, second_largest(&own) / 2);
    /* The error of a noise that rests on few nights makes for more caution. */
    double doubt = drifts ? 1 + 3 / (double)past->deviations.count : 1;
    VEC_EACH (deviation, own)
        VEC_PUSH(past->deviations, *deviation);
    VEC_FREE(own);
    double noise = drifts ? between : noise_of(&past->deviations);

    struct level baseline = level_of(early, nights, noise);
    struct level level = level_of(tonight->items, runs, fmax(noise, within));
    double shift = level.mean - baseline.mean, quickest = INFINITY;
    VEC_EACH (cost, *tonight)
        quickest = fmin(quickest, *cost - baseline.mean);
    double error =
        doubt * noise * sqrt(1 / (double)baseline.count + (drifts ? 1 : 1 / (double)level.count));
    double suspect =
        fmin(fmax(rules->sensitivity - SUSPICION * error, rules->least / 3), rules->least);
    bool slower = shift > fmax(rules->least, rules->certainty * error);
    bool plain = runs >= LEAST_RUNS && quickest > rules->least + rules->certainty * error;
    if (shift > suspect && runs < rules->runs && !plain)
        judgement->more =
            (runs < LEAST_RUNS && LEAST_RUNS < rules->runs ? LEAST_RUNS : rules->runs) - runs;
    judgement->status = slower ? NIGHT_REGRESSION
                        : -shift > fmax(rules->least, (rules->certainty + SURPLUS) * error)
                            ? NIGHT_FASTER
                            : NIGHT_OK;
    judgement->value = exp(sign * level.mean);
    judgement->baseline = exp(sign * baseline.mean);
    judgement->slowdown = exp(shift);
    judgement->typical = typical_of(past, baseline.mean, noise);
}

struct judgement judge(const struct judge_rules *rules, const night_list *history,
                       const double *values, size_t count, bool maximize)
{
    double sign = maximize ? -1 : 1;
    struct judgement judgement = {.status = NIGHT_LEARNING,
                                  .value = statistics_median(values, count),
                                  .baseline = NAN,
                                  .slowdown = NAN};
    struct past past = past_of(rules, history, sign);
    number_list tonight = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(tonight, sign * log(values[i]));
    if (past.costs.count >= rules->nights && past.costs.count > past.start)
        weigh(rules, &past, &tonight, sign, &judgement);
    else if (count < LEAST_RUNS && LEAST_RUNS <= rules->runs)
        judgement.more = LEAST_RUNS - count; /* no rerun can make up for a rough baseline */
    if (judgement.status == NIGHT_REGRESSION)
        judgement.since =
            onset_of(history, sign, sign * log(judgement.baseline) + log(judgement.slowdown) / 2);
    VEC_FREE(tonight);
    VEC_FREE(past.costs);
    VEC_FREE(past.nights);
    VEC_FREE(past.deviations);
    return judgement;
}
