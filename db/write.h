/* Stores a run while it is searched. All that is put between db_begin and db_commit appears at
 * once. A put replaces the record with the same key; the first failure is kept for db_commit. */
#pragma once

#include "base/bytes.h"
#include "db/db.h"
#include "db/record.h"

/* Adds the run in a transaction of its own, and sets run->id. */
int db_add_run(struct db *db, struct db_run *run, struct error *error);

/* Starts a transaction on that run, waiting at most `patience` seconds for other users. */
int db_begin(struct db *db, int64_t run, double patience, struct error *error);
/* On failure nothing since db_begin is stored. */
int db_commit(struct db *db, struct error *error);

void db_put_run(struct db *db, const struct db_run *run);
void db_put_step(struct db *db, const struct db_step *step);
void db_put_experiment(struct db *db, const struct db_experiment *experiment);
void db_put_place(struct db *db, const struct db_place *place);
void db_put_evidence(struct db *db, const struct db_evidence *evidence);
void db_put_hypothesis(struct db *db, const struct db_hypothesis *hypothesis);
void db_put_total(struct db *db, const struct db_total *total);
void db_put_traffic(struct db *db, const struct db_traffic *traffic);
void db_put_sizes(struct db *db, const struct db_sizes *sizes);
void db_put_file(struct db *db, size_t position, const struct db_file *file);
void db_put_object(struct db *db, size_t position, const struct db_object *object);
void db_put_archive(struct db *db, const struct bytes *stream);

/* Forgets the run's steps with their evidence, hypotheses, findings and traffic. */
void db_clear_steps(struct db *db);
void db_clear_readings(struct db *db);

/* Replaces the run's findings. A hypothesis keeps the finding id that it once had; `id` and
 * `parent` are ignored. */
void db_set_findings(struct db *db, const struct db_finding *findings, size_t count);

/* Replaces the run's figures, which keep their order. */
void db_set_figures(struct db *db, const struct db_figure *figures, size_t count);

/* Replaces the run's notes: sentences that say what was missed, why, and the remedy. */
void db_set_notes(struct db *db, const char *const *notes, size_t count);
