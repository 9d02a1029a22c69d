#include "engine/following.h"

#include "agents/wire/pooling.h"
#include "engine/pools.h"

#include <math.h>

/* Ranks at each end in one round; and beside the sample, in all rounds but the last. */
enum { AT_ONCE = 4, MOST_EXTREMES = 64 };

struct candidate {
    double excess;
    size_t node;
    uint64_t rank;
};

static int compare_candidates(const void *left, const void *right)
{
    double a = ((const struct candidate *)left)->excess;
    double b = ((const struct candidate *)right)->excess;
    return (a < b) - (a > b);
}

/* `sign` is 1 for the busiest, and -1 for the idlest. */
static bool extend(struct server *server, const struct step *step, double sign)
{
    double bound = -INFINITY;
    VEC_EACH (rank, step->ranks)
        bound = fmax(bound, sign * ((*rank)->process->facts.lifetime - (*rank)->mpi_time));
    bound += POOLING_MARGIN * step->pool->process.facts.lifetime;
    VEC(struct candidate) candidates = {0};
    TABLE_EACH (const struct pool_part, part, step->pool->parts) {
        const struct wire_pool *sums = &part->summary;
        double excess = (sign > 0 ? sums->most : -sums->least) - bound;
        if (sums->pooled && excess > 0)
            VEC_PUSH(candidates, (struct candidate){excess, part->node,
                                                    sign > 0 ? sums->busiest : sums->idlest});
    }
    VEC_SORT(candidates, compare_candidates);
    for (size_t i = 0; i < candidates.count && i < AT_ONCE; i++)
        server_follow(server, candidates.items[i].node, step->world, candidates.items[i].rank);
    bool any = candidates.count;
    VEC_FREE(candidates);
    return any;
}

bool following_extend(struct server *server, const struct model *model, bool last)
{
    bool any = false;
    VEC_EACH (step, model->steps) {
        if (!(*step)->pool ||
            (!last && (*step)->ranks.count > (*step)->pool->sample + MOST_EXTREMES))
            continue;
        any |= extend(server, *step, 1);
        any |= extend(server, *step, -1);
    }
    return any;
}
