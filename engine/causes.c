#include "engine/causes.h"

#include "base/hash.h"

/* In standard errors: a cause is named from the first, and needs no more samples from the
 * second. */
static const double CLEAR = 2.2, SETTLED = 6;
/* A stratum with less waiting observed than this counts for less, or one sample would speak for
 * it. */
static const double ENOUGH_OBSERVED = 0.02;
static const double WEAKEST_LINK = 0.01, TIGHTEST_LOOP = 0.98;
enum { CHAIN_STEPS = 256 };

/* A site whose waits are passed on to the one in question. */
struct link_site {
    const struct place *site;
    int pattern;
    double pending, reached; /* shares of the wait in question */
    bool read;
    suspect_list suspects; /* with shares of this site's wait */
    struct table onward;   /* the like for the sites at which its late ranks were, by key */
    struct table late;     /* the like for those ranks, by number */
};

struct chain {
    struct causes *causes;
    struct verdict *verdict;
    struct table sites;
};

void causes_free(struct causes *causes)
{
    TABLE_EACH (struct verdict, verdict, causes->verdicts)
        VEC_FREE(verdict->experiments);
    table_free_values(&causes->verdicts);
}

static double wait_at(const struct causes *causes, const struct place *site, int pattern)
{
    return cell_of(&site->cells, causes->columns[causes->program->patterns[pattern].attribute])
        ->value;
}

static double stratum_scale(const struct blame *blame, size_t stratum)
{
    return fmax(blame->total[stratum], 0) / fmax(blame->observed[stratum], ENOUGH_OBSERVED);
}

static void add_to(struct table *sums, uint64_t key, double amount)
{
    *(double *)table_ensure(sums, key, sizeof amount) += amount;
}

static void read_entry(const struct model *model, struct link_site *link,
                       const struct wire_blame *entry, double scale)
{
    double share = scale * entry->seconds;
    const struct place *other = table_get(&link->site->step->site_at, entry->place);
    const struct address *address = table_get(&model->evidence->addresses, entry->place);
    if (entry->kind == BLAME_OBSERVED)
        add_to(&link->late, entry->rank, share);
    else if (entry->kind == BLAME_MPI && other)
        add_to(&link->onward, other->key, share);
    else if (entry->kind != BLAME_MPI && address)
        VEC_PUSH(link->suspects, (struct suspect){.address = address,
                                                  .rank = (int)entry->rank,
                                                  .blocked = entry->kind == BLAME_BLOCKED,
                                                  .share = share,
                                                  .variance = scale * scale * entry->variance});
}

static void read_blame(struct chain *chain, struct link_site *link)
{
    const struct model *model = chain->causes->model;
    VEC(const struct blame *) blames = {0};
    double wait = 0;
    VEC_EACH (address, link->site->addresses) {
        const struct blame *blame = evidence_blame(model->evidence, link->site->step->world,
                                                   (*address)->key, link->pattern);
        if (!blame)
            continue;
        VEC_PUSH(blames, blame);
        for (size_t i = 0; i < STRATA; i++)
            wait += stratum_scale(blame, i) * blame->observed[i];
        VEC_EACH (experiment, blame->experiments)
            VEC_INCLUDE(chain->verdict->experiments, *experiment);
    }
    for (size_t i = 0; i < blames.count && wait > 0; i++)
        TABLE_EACH (const struct wire_blame, entry, blames.items[i]->entries)
            read_entry(model, link, entry, stratum_scale(blames.items[i], entry->stratum) / wait);
    VEC_FREE(blames);
    link->read = true;
}

/* Of the patterns that have a cause, the one that found most at the site; -1 if none found any. */
static int main_pattern(const struct causes *causes, const struct place *site)
{
    int best = -1;
    double most = 0;
    for (int i = 0; i < (int)causes->program->pattern_count; i++) {
        if (causes->program->patterns[i].cause_attribute >= 0 && wait_at(causes, site, i) > most) {
            most = wait_at(causes, site, i);
            best = i;
        }
    }
    return best;
}

static struct link_site *link_for(struct chain *chain, const struct place *site, int pattern)
{
    struct link_site *link =
        table_ensure(&chain->sites, hash_add(site->key, (uint64_t)pattern), sizeof *link);
    link->site = site;
    link->pattern = pattern;
    return link;
}

/* The share of the wait that its late ranks spent waiting at a site, less the waiting ranks. */
static double onward_share(const struct causes *causes, const struct place *site, double share)
{
    int pattern = main_pattern(causes, site);
    return pattern < 0
               ? 0
               : share * fmin(wait_at(causes, site, pattern) / place_time(causes->model, site), 1);
}

/* As far as the late ranks waited longer than the waiting ones, the wait is passed on to the causes
 * of their sites. A chain of ranks at one site is a loop, which is summed as a geometric series. */
static void pass_on(struct chain *chain, struct link_site *link)
{
    const struct causes *causes = chain->causes;
    const struct table *sites = &link->site->step->sites;
    if (!link->read)
        read_blame(chain, link);
    double net = 0, gross = 0, own = 0;
    VEC_EACH (entry, link->onward.entries) {
        const struct place *site = table_get(sites, entry->key);
        double share = onward_share(causes, site, *(double *)entry->value);
        net += share;
        gross += fmax(share, 0);
        if (site == link->site && main_pattern(causes, site) == link->pattern)
            own = fmax(share, 0);
    }
    double scale = net > 0 ? fmin(net, 1) / gross : 0;
    double amount = link->pending / (1 - fmin(own * scale, TIGHTEST_LOOP));
    VEC_EACH (entry, link->onward.entries) {
        const struct place *site = table_get(sites, entry->key);
        double share = scale * onward_share(causes, site, *(double *)entry->value);
        if (share > 0)
            link_for(chain, site, main_pattern(causes, site))->pending += amount * share;
    }
    link->pending = 0;
    link->reached += amount;
}

static suspect_list follow_chain(struct chain *chain, struct link_site *start)
{
    start->pending = 1;
    for (int steps = 0; steps < CHAIN_STEPS; steps++) {
        struct link_site *next = NULL;
        TABLE_EACH (struct link_site, link, chain->sites)
            if (link->pending > (next ? next->pending : WEAKEST_LINK))
                next = link;
        if (!next)
            break;
        pass_on(chain, next);
    }
    suspect_list suspects = {0};
    TABLE_EACH (const struct link_site, link, chain->sites) {
        VEC_EACH (own, link->suspects) {
            struct suspect suspect = *own;
            suspect.share *= link->reached;
            suspect.variance *= link->reached * link->reached;
            suspect.indirect = link != start || link->reached > 1.5;
            VEC_PUSH(suspects, suspect);
        }
    }
    return suspects;
}

/* The largest of n chance differences is about sqrt(2 ln n) standard errors. */
static void judge(struct causes *causes, const struct step *step, suspect_list *suspects,
                  struct verdict *verdict)
{
    struct cause cause;
    if (suspects_pick(causes->model, step, suspects, causes->settings->rank, &cause) &&
        cause.share >= causes->settings->cause &&
        cause.clarity >= fmax(CLEAR, 1.4 + sqrt(2 * log(cause.rivals)))) {
        verdict->cause = arena_copy(&causes->model->arena, &cause, sizeof cause);
        verdict->settled = cause.clarity >= SETTLED;
    }
    VEC_FREE(*suspects);
}

static double computing(const struct rank *rank)
{
    return rank->process->facts.lifetime - rank->mpi_time;
}

static void add_profile(const struct model *model, const struct rank *rank, int late, double scale,
                        suspect_list *suspects)
{
    TABLE_EACH (const struct value, value, rank->process->values) {
        if (!is_profile(model, value))
            continue;
        const struct value *samples =
            table_get(&rank->process->values, hash_add(value->address->key, model->samples));
        double sample = fmax(0.01, samples && samples->value > 0 && value->column == model->time
                                       ? value->value / samples->value
                                       : 0); /* the longest that one stands for */
        VEC_PUSH(*suspects, (struct suspect){.address = value->address,
                                             .rank = late,
                                             .blocked = value->column == model->blocked_time,
                                             .share = scale * value->value,
                                             .variance = scale * scale * value->value * sample});
    }
}

static double weight_of(const struct rank *const *ranks, size_t count)
{
    double weight = 0;
    for (size_t i = 0; i < count; i++)
        weight += ranks[i]->weight;
    return weight;
}

static double lead_over(const struct rank *late, const struct rank *const *others, size_t count)
{
    double lead = computing(late), weight = weight_of(others, count);
    for (size_t i = 0; i < count; i++)
        lead -= computing(others[i]) * others[i]->weight / weight;
    return lead;
}

/* Compares one rank's whole profile with the mean of others', if it leads them by at most
 * `limit`. */
static void compare_profiles(struct causes *causes, const struct rank *late,
                             const struct rank *const *others, size_t count, double limit,
                             struct verdict *verdict)
{
    double lead = lead_over(late, others, count), weight = weight_of(others, count);
    if (!count || lead <= 0 || lead > limit || late->number == POOL_RANK)
        return;
    suspect_list suspects = {0};
    add_profile(causes->model, late, late->number, 1 / lead, &suspects);
    for (size_t i = 0; i < count; i++)
        add_profile(causes->model, others[i], late->number, -1 / lead / weight, &suspects);
    judge(causes, late->step, &suspects, verdict);
}

/* Waits of microseconds rarely have a sample between them, and windows have few. But where one rank
 * is always the late one, and this wait is about as long as its lead, the whole run's samples tell
 * the same. They may sharpen a direct comparison, never overrule it. */
static void compare_steady(struct causes *causes, const struct link_site *link,
                           struct verdict *verdict)
{
    const struct rank *late = NULL;
    VEC_EACH (entry, link->late.entries)
        if (*(double *)entry->value > 0.8)
            late = step_rank(link->site->step, (int64_t)entry->key);
    double wait = wait_at(causes, link->site, link->pattern);
    VEC(const struct rank *) waiting = {0};
    double reached = 0;
    VEC_EACH (part, link->site->ranks)
        reached += (*part)->weight;
    VEC_EACH (part, link->site->ranks)
        if ((*part)->rank != late &&
            wait_at(causes, *part, link->pattern) > causes->settings->rank * wait / reached)
            VEC_PUSH(waiting, (*part)->rank);
    double each = wait / weight_of(waiting.items, waiting.count);
    struct verdict steady = {0};
    if (late && lead_over(late, waiting.items, waiting.count) > each / 1.5)
        compare_profiles(causes, late, waiting.items, waiting.count, 1.5 * each, &steady);
    const struct cause *direct = verdict->cause;
    if (steady.cause && (!direct || (steady.cause->clarity > direct->clarity &&
                                     steady.cause->path.items->key == direct->path.items->key))) {
        verdict->cause = steady.cause;
        verdict->settled = steady.settled;
    }
    VEC_FREE(waiting);
}

static struct verdict *new_verdict(struct causes *causes, uint64_t key, bool *is_new)
{
    *is_new = !table_get(&causes->verdicts, key);
    return table_ensure(&causes->verdicts, key, sizeof(struct verdict));
}

const struct verdict *cause_of_wait(struct causes *causes, const struct place *site, int pattern)
{
    bool is_new;
    struct verdict *verdict = new_verdict(
        causes, hash_add(hash_add(site->key, (uint64_t)site->step->id), (uint64_t)pattern),
        &is_new);
    if (!is_new)
        return verdict;
    struct chain chain = {.causes = causes, .verdict = verdict};
    struct link_site *start = link_for(&chain, site->whole, pattern);
    suspect_list suspects = follow_chain(&chain, start);
    judge(causes, site->step, &suspects, verdict);
    compare_steady(causes, start, verdict);
    TABLE_EACH (struct link_site, link, chain.sites) {
        VEC_FREE(link->suspects);
        table_free_values(&link->onward);
        table_free_values(&link->late);
    }
    table_free_values(&chain.sites);
    return verdict;
}

const struct verdict *cause_of_shares(struct causes *causes, const struct place *place,
                                      size_t column)
{
    bool is_new;
    struct verdict *verdict = new_verdict(
        causes, hash_add(hash_add(place->key, (uint64_t)place->step->id), ~(uint64_t)column),
        &is_new);
    if (!is_new)
        return verdict;
    suspect_list suspects = {0};
    double whole = 0;
    VEC_EACH (part, place->whole->ranks) {
        VEC_EACH (address, place->whole->addresses) {
            const struct table *shares = evidence_shares((*part)->rank->process, *address, column);
            for (size_t i = 0; shares && i < shares->entries.count; i++) {
                const struct share *share = shares->entries.items[i].value;
                if (share->path)
                    VEC_PUSH(suspects, (struct suspect){.address = share->path,
                                                        .rank = (*part)->rank->number,
                                                        .blocked = share->blocked,
                                                        .share = share->seconds,
                                                        .variance = share->variance});
                else
                    whole += share->seconds;
            }
        }
    }
    suspects.count = whole > 0 ? suspects.count : 0;
    VEC_EACH (suspect, suspects) {
        suspect->share /= whole;
        suspect->variance /= whole * whole;
    }
    judge(causes, place->step, &suspects, verdict);
    return verdict;
}

const struct verdict *cause_of_imbalance(struct causes *causes, const struct step *step)
{
    bool is_new;
    struct verdict *verdict = new_verdict(causes, (uint64_t)step->id, &is_new);
    if (!is_new)
        return verdict;
    const struct rank *busiest = step->ranks.items[0];
    VEC_EACH (rank, step->ranks)
        busiest = computing(*rank) > computing(busiest) ? *rank : busiest;
    VEC(const struct rank *) others = {0};
    VEC_EACH (rank, step->ranks)
        if (*rank != busiest)
            VEC_PUSH(others, *rank);
    compare_profiles(causes, busiest, others.items, others.count, INFINITY, verdict);
    VEC_FREE(others);
    return verdict;
}
