/* Whether a trial computed what the baseline does. Only what all runs of the baseline agree on is
 * compared. */
#pragma once

#include "strategies/tuning/outputs.h"

enum { MOST_BASELINES = 16 };

struct output_baselines {
    const struct outputs *runs[MOST_BASELINES]; /* the first is not a search */
    size_t count;
    const struct outputs *search; /* the one that lacks the standard error, or NULL */
};

struct output_match {
    const char *difference;    /* the first, in words; NULL if there is none */
    uint64_t numbers;          /* that were found again, and speak for the same work */
    uint64_t bytes;            /* likewise, of binary files */
    uint64_t rounded, beyond;  /* numbers that differ by rounding alone, and by more */
    bool starts_alike;         /* a stream's first column that differs does not in its first line */
    const char *rearranged;    /* a binary file whose size follows the ranks, or NULL */
    bool grown;                /* rounding was seen to have grown, so GROWN_TOLERANCE applied */
    VEC(const char *) streams; /* the names of those with such numbers or bytes */
};

/* `divides` says that the trial's setting may give it other ranks or threads. The caller frees the
 * list of streams. */
struct output_match output_match(const struct output_baselines *baselines,
                                 const struct outputs *trial, bool divides, struct arena *arena);
