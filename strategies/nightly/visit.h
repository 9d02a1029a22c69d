/* A few runs of one application in a row, here or as one batch job. */
#pragma once

#include "base/batch.h"
#include "strategies/nightly/campaign.h"

struct measurement {
    int64_t run;
    double value;
};

typedef VEC(struct measurement) measurement_list;

struct visit {
    const struct application *application;
    const char *folder;          /* the campaign's */
    const char *slurm;           /* sbatch's options, or NULL to run here */
    const char *const *searcher; /* the words that start a search, up to its further options */
    const char *stem;            /* of its files */
    size_t runs;
    bool builds;
    double deadline; /* on the monotonic clock; may be infinite */

    struct batch_job job;
    struct kept_end end;
    const char *refusal; /* why sbatch has not taken it */
    struct arena arena;
};

/* Submits it, or here runs it to its end. */
void visit_start(struct visit *visit);

bool visit_has_ended(struct visit *visit);

/* Appends what it has measured. Returns NULL, or why it has failed. */
const char *visit_harvest(struct visit *visit, measurement_list *measurements);

/* Cancels a job that has not ended. */
void visit_free(struct visit *visit);
