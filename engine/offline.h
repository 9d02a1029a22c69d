/* Evaluates properties on evidence that is complete: from a reader of other tools' data, or a
 * stored run. */
#pragma once

#include "agents/wire/wire.h"
#include "base/vec.h"
#include "db/read.h"
#include "engine/search.h"

/* Of the options, both kinds read the program, the strategy and the threshold. */

/* Stores a stream's evidence as a new run. Of `run`, the command, source, events and wall time are
 * given. */
int offline_import(const struct search_options *options, struct reader stream, struct db *db,
                   struct db_run *run, struct error *error);

/* What a pattern comes to for the calls that a sample stands for. */
struct replayed {
    double value, blind;
    double seconds, calls; /* that were looked at */
};

struct review_request {
    const struct db_snapshot *snapshot;
    struct reader stream;
    const char *collector; /* the command that would collect missing evidence */
    const char *searcher;  /* likewise, for what only a search measures */
    /* May be NULL. */
    struct replayed (*replay)(void *context, int pattern, const struct wire_sample *sample);
    void *context;
    int64_t earlier; /* the run that it is compared with; 0 for the one before */
};

/* Patterns that the run did not have are run on its sample of calls. `db` is the run's. */
struct review *review_create(const struct search_options *options, struct db *db,
                             const struct review_request *request, struct error *error);
void review_destroy(struct review *review);

/* The run as it now looks, under its own number. Nothing is stored. The request's snapshot must
 * outlive this one. */
struct db_snapshot *review_result(struct review *review, struct error *error);

/* The texts live as long as the review; the caller frees the list. */
struct remark {
    const char *where, *text;
    double order; /* the largest is first */
};

typedef VEC(struct remark) remark_list;

/* The value of the program's query for each of its subjects. */
remark_list review_query(struct review *review);

/* For each subject of a property, whether it holds, or why not. */
remark_list review_why(struct review *review, int property);

/* What the run lacks of all that the query and that property, or -1, read; each with the remedy.
 * The list ends with NULL, and lives as long as the review. */
const char *const *review_lacks(struct review *review, int property);
