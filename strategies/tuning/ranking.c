#include "strategies/tuning/ranking.h"

#include "strategies/tuning/surrogate.h"

/* Of settings that are as good, the one nearer to the baseline wins. */
static const double CHANGE_COST = 0.003, EXACT_CHANGE_COST = 1e-12;
/* The model may smooth away a setting that is truly special, so its own trials keep this weight. */
static const double OWN_WEIGHT = 0.25;
static const double LEAST_CONTRAST = 3, AGREEING_CONTRAST = 2;
enum { FITS = 3 };

struct ranked {
    const struct setting *setting;
    double cost;
};

static int compare_ranked(const void *left, const void *right)
{
    double a = ((const struct ranked *)left)->cost, b = ((const struct ranked *)right)->cost;
    return (a > b) - (a < b);
}

static struct surrogate *fit(const struct space *space, const struct history *history,
                             uint64_t seed)
{
    TABLE_EACH (struct observation, seen, history->observations)
        if (seen->finished && !seen->failed)
            return surrogate_fit(space, history, &(struct random){seed});
    return NULL;
}

size_t ranking_best(const struct space *space, const struct history *history, struct setting *best,
                    size_t most)
{
    struct surrogate *surrogate = history_is_exact(history) ? NULL : fit(space, history, 0);
    VEC(struct ranked) all = {0};
    TABLE_EACH (struct observation, seen, history->observations) {
        if (!seen->finished || seen->failed)
            continue;
        double cost = seen->cost + setting_changes(&seen->setting) *
                                       (surrogate ? CHANGE_COST : EXACT_CHANGE_COST);
        if (surrogate)
            cost += (1 - OWN_WEIGHT) * (surrogate_cost(surrogate, &seen->setting) - seen->cost);
        VEC_PUSH(all, (struct ranked){&seen->setting, cost});
    }
    VEC_SORT(all, compare_ranked);
    size_t count = all.count < most ? all.count : most;
    for (size_t i = 0; i < count; i++)
        best[i] = *all.items[i].setting;
    VEC_FREE(all);
    surrogate_destroy(surrogate);
    return count;
}

static bool was_measured(const struct history *history, size_t parameter, size_t value)
{
    TABLE_EACH (struct observation, seen, history->observations)
        if (seen->setting.at[parameter] == value && seen->count && !seen->failed)
            return true;
    return false;
}

/* A setting that has run more than once speaks for itself. */
static double best_guess(const struct surrogate *surrogate, const struct history *history,
                         const struct setting *setting)
{
    const struct observation *seen = history_find(history, setting);
    return seen && seen->finished && (seen->count > 1 || history_is_exact(history))
               ? seen->cost
               : surrogate_cost(surrogate, setting);
}

/* Few trials of many parameters have several explanations, and one fit finds only one of them. */
static bool all_agree(struct surrogate *const *fits, const struct setting *worse,
                      const struct setting *better)
{
    double most = 0;
    for (size_t i = 0; i < FITS; i++) {
        double contrast = surrogate_contrast(fits[i], worse, better);
        if (contrast < AGREEING_CONTRAST)
            return false;
        most = fmax(most, contrast);
    }
    return most >= LEAST_CONTRAST;
}

void ranking_effects(const struct space *space, const struct history *history,
                     struct db_tuning *tuning)
{
    struct surrogate *fits[FITS];
    for (size_t i = 0; i < FITS; i++)
        fits[i] = fit(space, history, i);
    for (size_t i = 0; fits[0] && i < tuning->parameters.count; i++) {
        struct db_parameter *parameter = &tuning->parameters.items[i];
        struct setting other = tuning->candidate;
        double own = best_guess(fits[0], history, &other);
        parameter->mattered = false;
        VEC_EACH (value, parameter->values) {
            other.at[i] = (uint16_t)(value - parameter->values.items);
            const struct observation *seen = history_find(history, &other);
            bool known = was_measured(history, i, other.at[i]) && !(seen && seen->failed) &&
                         space_allows(space, &other);
            value->relative = known ? exp(best_guess(fits[0], history, &other) - own) : NAN;
            parameter->mattered =
                parameter->mattered ||
                (value->relative >= LEAST_EFFECT && all_agree(fits, &other, &tuning->candidate));
        }
    }
    for (size_t i = 0; i < FITS; i++)
        surrogate_destroy(fits[i]);
}
