/* Keeps a suggested setting from winning by computing something else. What varies is learnt from
 * the baseline's runs, so each of them reopens the judgement of all trials. */
#pragma once

#include "strategies/tuning/launcher.h"
#include "strategies/tuning/workshop.h"

/* Gives the latest trial, which ended well, the record of its outputs, unless the user's own space
 * or `validate` decides. `figure` is its objective if the output has that, and else NaN. */
void result_check_record(const struct space *space, const struct invocation *invocation,
                         const struct workshop *workshop, double figure, struct db_trial *trial);

/* After each trial: rejects trials or takes them back, and says what is compared. */
void result_check_judge(const struct space *space, struct db_tuning *tuning);
