#include "strategies/tuning/history.h"

static const double BEYOND_STOP = 0.2;

struct history history_of(const struct db_tuning *tuning)
{
    struct history history = {0};
    VEC_EACH (trial, tuning->trials) {
        if (trial->purpose == TRIAL_SEARCH || trial->status == TRIAL_RUNNING ||
            trial->status == TRIAL_INTERRUPTED)
            continue;
        struct observation *seen =
            table_ensure(&history.observations, setting_key(&trial->setting), sizeof *seen);
        seen->setting = trial->setting;
        bool finished = trial->status == TRIAL_OK;
        if (!finished && trial->status != TRIAL_HOPELESS) {
            seen->failed |= setting_changes(&trial->setting) > 0;
            continue;
        }
        double cost = history_cost(tuning, trial) + (finished ? 0 : BEYOND_STOP);
        double step = cost - seen->cost;
        seen->cost += step / ++seen->count;
        if (finished && seen->finished) {
            history.squares += step * (cost - seen->cost);
            history.freedom++;
        }
        seen->finished |= finished;
    }
    return history;
}

void history_free(struct history *history)
{
    table_free_values(&history->observations);
}

const struct observation *history_find(const struct history *history, const struct setting *setting)
{
    return table_get(&history->observations, setting_key(setting));
}

bool history_is_exact(const struct history *history)
{
    return history->freedom > 0 && history->squares == 0;
}
