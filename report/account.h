/* Whether a run has problems, is sound, or leaves too much unexplained to say. The rules are in
 * asl/library/verdict.asl; this reads the figures that they have given. */
#pragma once

#include "report/words.h"

struct account {
    enum db_verdict kind;
    double unexplained; /* a share of core time; NaN if the run has no account */
    bool large;         /* that is more than a sound run has */
    bool leads;         /* there is no problem, or one unexplained place dwarfs them all */
    VEC(const struct db_figure *) places; /* of the unexplained time, the largest first */
};

/* The caller frees `places`. */
struct account account_of(struct db_snapshot *snapshot);

/* The sentence for a run without a problem or a warning. */
const char *account_sentence(struct words *words, const struct account *account);

/* "in libm.so.6, at step (heat.c:12)" */
const char *account_place(struct words *words, const struct db_figure *figure);
