/* One night of a campaign: it measures each application, reruns suspects, and stores the verdicts.
 */
#pragma once

#include "db/comparison.h"
#include "db/nights.h"
#include "engine/search.h"
#include "strategies/nightly/campaign.h"

struct night_request {
    const struct campaign *campaign;
    const char *const *searcher;     /* the words that start a search, up to --json */
    const char *sbatch;              /* options with which all are submitted, or NULL */
    double budget;                   /* 0 for none */
    struct search_options comparing; /* as comparison_make takes them */
    /* Puts the comparison of a regression into the night's words, in the arena. */
    void (*explain)(struct db_night *night, struct db_comparison *comparison, struct arena *arena);
    void (*tell)(const struct db_night *night); /* as soon as it is known */
};

/* Gives a night for each application, in the campaign's order, with texts in the arena. After a
 * signal, or once a night could not be stored, the rest are not run; the latter is a failure. */
int night_run(const struct night_request *request, struct db *db, night_list *nights,
              struct arena *arena, struct error *error);
