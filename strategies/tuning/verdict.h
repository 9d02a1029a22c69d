/* Whether the candidate beats the baseline, judged by the confirming pairs alone: the trials that
 * chose it were lucky as well as good. */
#pragma once

#include "strategies/tuning/history.h"

enum { MOST_PAIRS = 10 };

struct verdict {
    bool begun; /* the candidate is fixed */
    struct setting candidate;
    int pairs;
    bool half_pair;      /* one run of the next pair has been made */
    bool candidate_next; /* else the baseline; they take turns in going first */
    double ratio, low, high;
    bool settled; /* further pairs would not change it */
    bool gain;    /* counts only if it is settled, or no further pair can be run */
};

/* A candidate that fails, or whose outputs differ in any trial, is dropped with its pairs. */
struct verdict verdict_of(const struct db_tuning *tuning);
