/* Which settings are best, and which parameters made them so. */
#pragma once

#include "strategies/tuning/history.h"

/* Gives the best of the settings that ran to their end and never failed, the best first, and
 * returns how many. The model averages out the luck of single trials. */
size_t ranking_best(const struct space *space, const struct history *history, struct setting *best,
                    size_t most);

/* Fills in what each value costs beside the tuning's candidate, and which parameters mattered. */
void ranking_effects(const struct space *space, const struct history *history,
                     struct db_tuning *tuning);
