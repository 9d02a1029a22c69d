#include "engine/means.h"

#include "agents/wire/pooling.h"
#include "engine/pools.h"

static bool is_sample(const struct step *step, const struct place *part)
{
    return part->rank->number != POOL_RANK &&
           pooling_samples((uint64_t)part->rank->number, (uint64_t)step->size, step->pool->sample);
}

/* No call of the pool's is examined. The sample's ranks speak for it, by their share of the site's
 * time; the extreme ones, which are followed because they differ, do not. */
static void scale_patterns(const struct model *model, struct place *pooled)
{
    cell_list sample = {0};
    double seconds = 0, own = place_time(model, pooled);
    VEC_EACH (part, pooled->whole->ranks) {
        if (!is_sample(pooled->step, *part))
            continue;
        seconds += place_time(model, *part);
        VEC_EACH (cell, (*part)->cells) {
            if (cell->last <= CENSUS_EXPERIMENT || cell_of(&pooled->cells, cell->column)->present)
                continue;
            struct cell *sum = cell_for(&sample, cell->column);
            sum->value += cell->value;
            sum->judged += cell->judged;
            sum->last = cell->last;
        }
    }
    for (size_t i = 0; i < sample.count && seconds > 0; i++) {
        const struct cell *sum = &sample.items[i];
        struct value value = {.column = sum->column,
                              .value = own * sum->value / seconds,
                              .blind = own * (1 - sum->judged / seconds),
                              .experiment = sum->last};
        cells_add(&pooled->cells, &value, own);
        cells_add(&pooled->whole->cells, &value, own);
    }
    VEC_FREE(sample);
}

static void divide(cell_list *cells, double ranks)
{
    VEC_EACH (cell, *cells) {
        cell->value /= cell->fold == FOLD_SUM ? ranks : 1;
        cell->examined /= ranks;
        cell->judged /= ranks;
    }
}

void means_fill(const struct model *model, struct step *step)
{
    struct rank *pool = step->ranks.items[0];
    pool->mpi_time /= pool->weight;
    pool->setup_time /= pool->weight;
    divide(&pool->cells, pool->weight);
    VEC_EACH (entry, pool->places) {
        struct place *part = (struct place *)*entry;
        if (part->whole->addresses.count)
            scale_patterns(model, part);
        divide(&part->cells, part->weight);
    }
}
