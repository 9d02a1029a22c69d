/* Sums a watched run up as a job of the centre's. */
#pragma once

#include "db/jobs.h"
#include "engine/appraisal.h"
#include "engine/figures.h"
#include "engine/gaps.h"

/* Fills in all but who has run it, where it was read from, and when. The texts are in the arena. */
struct db_job jobs_judge(struct appraisal *appraisal, const struct gaps *gaps,
                         const figure_list *figures, struct arena *arena);

/* Whether jobs_judge needs that figure. */
bool jobs_reads_figure(const struct asl_figure *figure);

/* The user's name, or else the number. */
const char *jobs_user(uint32_t user, struct arena *arena);

int jobs_store_watched(struct appraisal *appraisal, const struct gaps *gaps,
                       const figure_list *figures, const struct db_run *run, struct db *db,
                       struct error *error);
