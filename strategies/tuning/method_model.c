/* A few settings spread over the space, then always the one of which the model expects the greatest
 * improvement. */
#include "strategies/tuning/method.h"

#include "strategies/tuning/surrogate.h"

enum { OPENING = 5, SPREAD_DRAWS = 8, POOL = 1500, CLIMBS = 4, NEIGHBOURS = 12 };

struct choice {
    const struct space *space;
    const struct history *history;
    const struct surrogate *surrogate;
    struct setting best;
    double promise;
};

static void consider(struct choice *choice, const struct setting *setting)
{
    if (!method_is_new(choice->space, choice->history, setting))
        return;
    double promise = surrogate_promise(choice->surrogate, setting);
    if (promise > choice->promise) {
        choice->promise = promise;
        choice->best = *setting;
    }
}

static void consider_neighbours(struct choice *choice, struct setting centre, struct random *random)
{
    for (size_t i = 0; i < choice->space->parameters.count; i++) {
        size_t values = choice->space->parameters.items[i].values.count;
        struct setting other = centre;
        for (size_t k = 0; k < values && k < NEIGHBOURS; k++) {
            size_t near = (centre.at[i] + values + k - 2) % values;
            other.at[i] =
                (uint16_t)(values <= NEIGHBOURS || k < 5 ? near : random_below(random, values));
            consider(choice, &other);
        }
    }
}

/* In a large space: random settings, and climbs from the best of them and of the trials. */
static void consider_some(struct choice *choice, struct random *random)
{
    struct observation best = {.cost = INFINITY};
    TABLE_EACH (struct observation, seen, choice->history->observations)
        if (seen->finished && !seen->failed && seen->cost < best.cost)
            best = *seen;
    for (int i = 0; i < POOL / 2; i++) {
        struct setting setting = space_draw(choice->space, random);
        consider(choice, &setting);
    }
    consider_neighbours(choice, best.setting, random);
    for (int i = 0; i < CLIMBS; i++)
        consider_neighbours(choice, choice->best, random);
}

/* How many values a setting shares with the trials so far. */
static int overlap(const struct space *space, const struct history *history,
                   const struct setting *setting)
{
    int shared = 0;
    TABLE_EACH (struct observation, seen, history->observations)
        for (size_t i = 0; i < space->parameters.count; i++)
            shared += seen->setting.at[i] == setting->at[i];
    return shared;
}

static bool propose_spread(const struct space *space, const struct history *history,
                           struct random *random, struct setting *setting)
{
    struct setting other;
    if (!method_random.propose(space, history, random, setting))
        return false;
    for (int i = 1; i < SPREAD_DRAWS && method_random.propose(space, history, random, &other); i++)
        if (overlap(space, history, &other) < overlap(space, history, setting))
            *setting = other;
    return true;
}

static bool propose(const struct space *space, const struct history *history, struct random *random,
                    struct setting *setting)
{
    if (history->observations.entries.count < OPENING)
        return propose_spread(space, history, random, setting);
    struct surrogate *surrogate = surrogate_fit(space, history, random);
    struct choice choice = {space, history, surrogate, .promise = -1};
    if (space_size(space) > POOL)
        consider_some(&choice, random);
    else
        for (struct setting next = {0}; space_next(space, &next);)
            consider(&choice, &next);
    surrogate_destroy(surrogate);
    *setting = choice.best;
    return choice.promise > -1 || method_random.propose(space, history, random, setting);
}

const struct method method_model = {"model", propose};
