/* Writes the state of a search to the database, as far as it has changed. */
#pragma once

#include "db/studies.h"
#include "db/write.h"
#include "engine/figures.h"
#include "engine/gaps.h"
#include "engine/planner.h"

struct store *store_create(struct db *db, struct hypotheses *hypotheses);
void store_destroy(struct store *store);

/* Notes an experiment as it starts, while the model of its places is valid. */
void store_experiment(struct store *store, const struct experiment *experiment, double start);

/* Notes how long it has run and how many calls it has examined. */
void store_experiment_end(struct store *store, int id, double end, int64_t events);

/* Takes the study over, for the final commit. Its texts must last until then. */
void store_study(struct store *store, struct db_study study);

/* Experiments from now on belong to that start of the command. */
void store_launch(struct store *store, int launch);

/* The steps that were stored have turned out not to be the run's. */
void store_forget_steps(struct store *store, bool with_readings);

/* The next commit goes to that database, and holds everything. */
void store_move(struct store *store, struct db *db);

/* Commits all of it at once. What a failed commit held goes into the next. */
int store_commit(struct store *store, const struct db_run *facts, struct model *model,
                 const struct gaps *gaps, const figure_list *figures, struct error *error);
