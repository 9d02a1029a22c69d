#include "engine/suspects.h"

#include "base/hash.h"
#include "engine/flows.h"

#include <math.h>

static const double MOST = 0.7; /* of a helper's excess, for one caller to be the cause instead */

/* A suspect with its path from the owning function outwards. */
struct lead {
    const struct suspect *suspect;
    struct frame_list path;
};

typedef VEC(struct lead) lead_list;

struct group {
    uint64_t key;
    double share, variance;
    struct lead heaviest;
};

enum grouping { BY_FUNCTION, BY_LINE, BY_RANK };

static uint64_t key_of(const struct lead *lead, enum grouping grouping, size_t level)
{
    const struct frame *frame = &lead->path.items[level];
    return grouping == BY_FUNCTION ? frame->key
           : grouping == BY_LINE   ? hash_add(frame->key, (uint64_t)frame->line)
                                   : (uint64_t)lead->suspect->rank;
}

static struct table group_leads(const lead_list *leads, enum grouping grouping, size_t level)
{
    struct table groups = {0};
    VEC_EACH (lead, *leads) {
        if (level >= lead->path.count)
            continue;
        uint64_t key = key_of(lead, grouping, level);
        struct group *group = table_ensure(&groups, key, sizeof *group);
        group->key = key;
        group->share += lead->suspect->share;
        group->variance += lead->suspect->variance;
        if (!group->heaviest.suspect || lead->suspect->share > group->heaviest.suspect->share)
            group->heaviest = *lead;
    }
    return groups;
}

/* A function that is hot on all ranks differs between them by chance, so the largest excess is not
 * the best one: the largest that is left after its standard error is. */
static struct group best_group(const lead_list *leads, enum grouping grouping, size_t level)
{
    struct table groups = group_leads(leads, grouping, level);
    struct group best = {0};
    TABLE_EACH (const struct group, group, groups)
        if (group->share > 0 && (!best.heaviest.suspect || group->share - sqrt(group->variance) >
                                                               best.share - sqrt(best.variance)))
            best = *group;
    table_free_values(&groups);
    return best;
}

static lead_list copy_leads(const lead_list *leads)
{
    lead_list copy = {0};
    VEC_EACH (lead, *leads)
        VEC_PUSH(copy, *lead);
    return copy;
}

static void narrow(lead_list *leads, enum grouping grouping, size_t level, uint64_t key)
{
    size_t kept = 0;
    VEC_EACH (lead, *leads)
        if (level < lead->path.count && key_of(lead, grouping, level) == key)
            leads->items[kept++] = *lead;
    leads->count = kept;
}

/* If the function is a helper of several, and the excess comes through one of them, that one is the
 * cause. Narrows the leads to it, and returns its level. */
static size_t climb(const struct step *step, lead_list *leads, struct group *chosen)
{
    lead_list path = copy_leads(leads);
    for (size_t level = 1; level <= 2; level++) {
        struct group caller = best_group(&path, BY_FUNCTION, level);
        if (!caller.heaviest.suspect || caller.share < MOST * chosen->share)
            break;
        const struct frame *frame = &caller.heaviest.path.items[level];
        if (flows_is_driver(step, frame) &&
            (level > 1 || (frame->function && strcmp(frame->function, "main") == 0)))
            break;
        narrow(&path, BY_FUNCTION, level, caller.key);
        if (flows_is_shared(step, frame - 1, frame)) {
            VEC_FREE(*leads);
            *leads = path;
            *chosen = caller;
            return level;
        }
    }
    VEC_FREE(path);
    return 0;
}

/* The line with the greatest excess and, level by level, the callers' lines with it. Those are
 * chosen from all of the function's lines, which have more samples than one. */
static struct frame_list trace_path(struct model *model, const lead_list *leads, size_t first)
{
    lead_list path = copy_leads(leads);
    VEC(struct frame) frames = {0};
    for (size_t level = first;; level++) {
        struct group line = best_group(&path, BY_LINE, level);
        if (!line.heaviest.suspect)
            break;
        VEC_PUSH(frames, line.heaviest.path.items[level]);
        if (level > first)
            narrow(&path, BY_LINE, level, line.key);
    }
    struct frame_list list = {
        arena_copy(&model->arena, frames.items, frames.count * sizeof *frames.items), frames.count};
    VEC_FREE(frames);
    VEC_FREE(path);
    return list;
}

static void name_ranks(struct model *model, const struct step *step, const lead_list *leads,
                       double threshold, struct cause *cause)
{
    struct table groups = group_leads(leads, BY_RANK, 0);
    struct group best = best_group(leads, BY_RANK, 0);
    cause->ranks = arena_alloc(&model->arena, groups.entries.count * sizeof *cause->ranks);
    VEC_EACH (rank, step->ranks) {
        const struct group *group = table_get(&groups, (uint64_t)(*rank)->number);
        if (group && (group->key == best.key || (group->share >= threshold * best.share &&
                                                 group->share > 1.5 * sqrt(group->variance))))
            cause->ranks[cause->rank_count++] = *rank;
    }
    table_free_values(&groups);
}

static double count_rivals(const lead_list *leads, const struct group *chosen)
{
    struct table groups = group_leads(leads, BY_FUNCTION, 0);
    double rivals = 1;
    TABLE_EACH (const struct group, group, groups)
        rivals += group->key != chosen->key && 5 * sqrt(group->variance) > chosen->share;
    table_free_values(&groups);
    return rivals;
}

bool suspects_pick(struct model *model, const struct step *step, const suspect_list *suspects,
                   double rank_threshold, struct cause *cause)
{
    lead_list leads = {0};
    VEC_EACH (suspect, *suspects) {
        struct frame_list path = frames_of(model->frames, suspect->address);
        size_t owner = flows_owner(step, path);
        VEC_PUSH(leads, (struct lead){suspect, {path.items + owner, path.count - owner}});
    }
    struct group chosen = best_group(&leads, BY_FUNCTION, 0);
    if (chosen.heaviest.suspect) {
        double rivals = count_rivals(&leads, &chosen);
        narrow(&leads, BY_FUNCTION, 0, chosen.key);
        size_t level = climb(step, &leads, &chosen);
        double blocked = 0, indirect = 0;
        VEC_EACH (lead, leads) {
            blocked += lead->suspect->blocked ? lead->suspect->share : 0;
            indirect += lead->suspect->indirect ? lead->suspect->share : 0;
        }

        *cause = (struct cause){.path = trace_path(model, &leads, level),
                                .share = fmin(chosen.share, 1),
                                .clarity = chosen.share / sqrt(chosen.variance),
                                .rivals = rivals,
                                .blocked = blocked > chosen.share / 2,
                                .indirect = indirect > chosen.share / 2};
        name_ranks(model, step, &leads, rank_threshold, cause);
    }
    VEC_FREE(leads);
    return chosen.heaviest.suspect && cause->path.count;
}
