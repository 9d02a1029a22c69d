/* Picks the function that best explains a difference between late ranks and waiting ranks. */
#pragma once

#include "engine/model.h"

/* The late rank's time at a call path less the waiting ranks', as a share of the wait. */
struct suspect {
    const struct address *address;
    int rank;
    bool blocked, indirect;
    double share, variance;
};

typedef VEC(struct suspect) suspect_list;

struct cause {
    struct frame_list path; /* the function first, at its line that differs most */
    double share;
    double clarity; /* the share in standard errors of the sampling */
    double rivals;  /* functions whose samples could differ by as much by chance, itself included */
    bool blocked, indirect;
    const struct rank **ranks; /* ascending */
    size_t rank_count;
};

/* Returns false if there is no function with an excess. A rank is named if its excess is at least
 * `rank_threshold` of the largest. */
bool suspects_pick(struct model *model, const struct step *step, const suspect_list *suspects,
                   double rank_threshold, struct cause *cause);
