/* What is said of a run as a whole, in the text, the page and the live view. */
#pragma once

#include "report/words.h"

/* "2 ranks, 3.1 s wall time, 6.0 s core time", and how it ended if not well. */
const char *summary_size(struct words *words);

bool summary_is_measured(struct db_snapshot *snapshot);

/* A sentence if the figures are not the whole picture; else NULL. */
const char *summary_warning(struct words *words);

/* Whether a problem passes the threshold although none of its places is large enough to list. */
bool summary_is_scattered(struct db_snapshot *snapshot, const struct db_total *total);

/* The properties that lack something for one reason. */
struct gap {
    const struct db_total *first;
    size_t count;
    const char *label, *properties;
};

typedef VEC(struct gap) gap_list;

/* What a whole family lacks is the same in every run, so the particular reasons come first. */
gap_list summary_gaps(struct words *words);
