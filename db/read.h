/* Reads runs back. Each result is one consistent state, also of a search that is still running. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "db/db.h"
#include "db/record.h"
#include "db/studies.h"

enum { DB_DEPTH = 256 }; /* how far a chain of parents is followed, so that a cycle ends */

struct db_snapshot {
    struct db_run run;
    VEC(struct db_step) steps; /* these four by id */
    VEC(struct db_experiment) experiments;
    VEC(struct db_place) places;
    VEC(struct db_hypothesis) hypotheses;
    /* Problems first, the most severe on top, and of equals the more refined. */
    VEC(struct db_finding) findings;
    VEC(struct db_total) totals;     /* the largest first */
    VEC(struct db_traffic) messages; /* summed over the steps */
    VEC(struct db_figure) figures;
    VEC(const char *) notes;

    /* From db_read_finding alone, as are the hypotheses' inputs. */
    int64_t finding;                     /* missing from `findings` if it was withdrawn */
    const struct db_hypothesis *subject; /* the finding's */
    VEC(struct db_evidence) evidence;    /* the latest at its place, by attribute, largest first */

    db_study_list studies; /* db_read_finding fills it, as db_read_studies does */

    /* From db_read_statistics alone. */
    VEC(struct db_usage) usages; /* the function with the most time first, by rank */
    VEC(struct db_sizes) sizes;  /* summed over steps and ranks; the smallest first */

    struct arena arena;
};

/* Reads the run with that id. For 0 it is the latest, or with `job` the latest of that job. */
struct db_snapshot *db_read_run(struct db *db, int64_t id, const char *job, struct error *error);
/* Reads the run that a finding belongs to, with the values behind that finding. */
struct db_snapshot *db_read_finding(struct db *db, int64_t finding, struct error *error);
void db_snapshot_destroy(struct db_snapshot *snapshot);

int db_read_statistics(struct db *db, struct db_snapshot *snapshot, struct error *error);

/* Each returns NULL if the snapshot has none with that id. */
const struct db_place *db_find_place(const struct db_snapshot *snapshot, int id);
const struct db_hypothesis *db_find_hypothesis(const struct db_snapshot *snapshot, int id);
/* The value of a figure of the whole run, or NaN. */
double db_find_figure(const struct db_snapshot *snapshot, const char *section, const char *name);

struct db_summary {
    struct db_run run;
    const char *problem; /* the property of the most severe one, or NULL */
    double severity;
    double unexplained, sound_limit;
};

struct db_listing {
    VEC(struct db_summary) runs; /* the oldest first */
    struct arena arena;
};

/* Lists all runs, or with `job` those of that job. */
struct db_listing *db_list_runs(struct db *db, const char *job, struct error *error);
void db_listing_destroy(struct db_listing *listing);
