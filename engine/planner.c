#include "engine/planner.h"

#include "base/hash.h"
#include "base/units.h"

static const double WINDOW = 0.25;      /* seconds */
static const double CAUSE_HERTZ = 1000; /* samples while causes are traced */
static const double SEEN_ENOUGH = 0.9;  /* a site's share that needs no window */
static const double STALE = 1.4;        /* growth of a site's time that calls for another look */
static const double UNDER_WAY = 0.05;   /* unexamined seconds that may be calls still running */
static const double EVENT_SHARE = 0.05; /* of all calls, past which nothing is looked at again */
enum { QUOTA = 2000, CAUSE_QUOTA = 4000, LOOKS = 2, CAUSE_LOOKS = 4 }; /* quotas are a node's */

/* Why a value is wanted, the most pressing first. */
enum need { NEED_LACKING, NEED_NEW, NEED_THIN, NEED_CAUSE, NEED_STALE, NEED_NONE };

struct history {
    int looks, cause_looks;
    double seconds; /* of the site at the last look */
    bool closed, cause_closed;
};

struct plan {
    struct planner *planner;
    const struct model *model;
    const struct asl_program *program;
    bool closing, affordable;
    double least_share; /* of a site that gets a look before the end */
    bool causes;        /* may be asked for */
    struct experiment *experiment;
    struct table places, asked;
    /* For each need, the largest place that has it, and how many hypotheses do. */
    struct example {
        const struct hypothesis *hypothesis;
        const struct place *place;
        int attribute, count;
        double size;
    } examples[NEED_NONE];
};

void planner_free(struct planner *planner)
{
    table_free_values(&planner->history);
}

void experiment_free(struct experiment *experiment)
{
    free(experiment->reason);
    VEC_FREE(experiment->attributes);
    VEC_FREE(experiment->patterns);
    VEC_FREE(experiment->causes);
    VEC_FREE(experiment->places);
    *experiment = (struct experiment){0};
}

struct experiment planner_census(struct planner *planner)
{
    planner->last_id = CENSUS_EXPERIMENT;
    return (struct experiment){.id = CENSUS_EXPERIMENT,
                               .purpose = "census",
                               .reason =
                                   xstrdup("Every search counts and times all MPI calls, parallel "
                                           "regions and I/O, and samples the rest.")};
}

static void ask_for(struct experiment *experiment, const struct asl_program *program, int attribute)
{
    int pattern = program->attributes[attribute].pattern;
    if (pattern < 0)
        return;
    VEC_INCLUDE(experiment->patterns, pattern);
    if (program->patterns[pattern].cause_attribute == attribute)
        VEC_INCLUDE(experiment->causes, pattern);
}

/* The first two decide whether it holds; the others matter once it does. */
enum { CLAUSES = 8, DECIDING_CLAUSES = 2 };

static const struct asl_reads *reads_of(const struct asl_property *property, size_t clause)
{
    const struct asl_clause *clauses[CLAUSES] = {
        &property->condition, &property->severity, &property->confidence, &property->ranks,
        &property->cause,     &property->advice,   &property->place,      &property->tune};
    return &clauses[clause]->reads;
}

bool property_reads(const struct asl_property *property, int attribute)
{
    for (size_t clause = 0; clause < CLAUSES; clause++)
        if (asl_reads_has(*reads_of(property, clause), attribute))
            return true;
    return false;
}

bool planner_long_calls(struct planner *planner, struct experiment *experiment)
{
    const struct asl_program *program = planner->hypotheses->program;
    *experiment = (struct experiment){.purpose = "long calls"};
    for (int i = 0; planner->overhead > 0 && i < (int)program->property_count; i++) {
        for (size_t clause = 0; clause < CLAUSES && hypotheses_cover(planner->hypotheses, i);
             clause++) {
            const struct asl_reads *reads = reads_of(&program->properties[i], clause);
            for (size_t k = 0; k < reads->count; k++)
                ask_for(experiment, program, reads->items[k]);
        }
    }
    if (!experiment->patterns.count)
        return false;
    experiment->id = ++planner->last_id;
    experiment->reason =
        xstrdup("A long call may never come again, so the first ones at each site, "
                "and ever fewer later ones, are examined as they end.");
    return true;
}

static uint64_t history_key(const struct place *site, int pattern)
{
    return hash_add(hash_add(site->key, site->step->world), (uint64_t)pattern);
}

static struct history *history_of(struct planner *planner, const struct place *site, int pattern)
{
    return table_ensure(&planner->history, history_key(site, pattern), sizeof(struct history));
}

/* A large site's first looks are taken whatever they cost, as a search without them says nothing.
 */
static enum need need_for(struct plan *plan, const struct place *site, int attribute)
{
    const struct model *model = plan->model;
    const struct hypotheses *hypotheses = plan->planner->hypotheses;
    int pattern = plan->program->attributes[attribute].pattern;
    int value_attribute = plan->program->patterns[pattern].attribute;
    const struct cell *cell = cell_of(&site->cells, hypotheses->binding->columns[value_attribute]);
    const struct history *history = history_of(plan->planner, site, pattern);
    double seconds = place_time(model, site), blind = cell_blind(model, site, cell);
    double notable = hypotheses->settings.refine * model->core_time;
    bool seen = cell_coverage(model, site, cell) >= SEEN_ENOUGH;
    bool stale =
        seconds > STALE * history->seconds && seconds - history->seconds > notable && !seen;

    if (attribute != value_attribute && cell->present) {
        if (!plan->causes || !(cell->value > 0) || history->cause_closed ||
            (cell->value < plan->least_share * model->core_time &&
             plan->least_share > hypotheses->settings.refine))
            return NEED_NONE;
        bool settled = cause_of_wait((struct causes *)&hypotheses->causes, site, pattern)->settled;
        if (!history->cause_looks
                ? !settled || !seen
                : !settled && history->cause_looks < (plan->affordable ? CAUSE_LOOKS : LOOKS))
            return NEED_CAUSE;
    } else if (history->closed ||
               (seconds < plan->least_share * model->core_time && !plan->closing)) {
        return NEED_NONE;
    } else if (!cell->present ||
               blind > fmin(fmax(notable, plan->closing ? 0 : UNDER_WAY), cell->judged)) {
        if (plan->closing || history->looks < LOOKS || stale)
            return cell->present ? NEED_NEW : NEED_LACKING;
    } else if (!history->looks && !seen) {
        return NEED_THIN;
    }
    return stale && plan->affordable ? NEED_STALE : NEED_NONE;
}

static void consider(struct plan *plan, struct hypothesis *hypothesis, const struct place *site,
                     int attribute)
{
    enum need need = need_for(plan, site, attribute);
    if (need == NEED_NONE)
        return;
    ask_for(plan->experiment, plan->program, attribute);
    table_put(&plan->places, (uint64_t)site, (void *)site);
    struct example *example = &plan->examples[need];
    if (!table_get(&plan->asked, hash_add((uint64_t)hypothesis, need)))
        example->count++;
    table_put(&plan->asked, hash_add((uint64_t)hypothesis, need), hypothesis);
    double size = hypothesis_holds(hypothesis) && !isnan(hypothesis->severity)
                      ? 1 + hypothesis->severity
                      : place_time(plan->model, site) / plan->model->core_time;
    if (size > example->size || !example->hypothesis)
        *example = (struct example){hypothesis, site, attribute, example->count, size};
}

/* One that the census alone has rejected needs nothing. One that rests on scaled values may need
 * them renewed, whichever way it went. */
static void consider_hypothesis(struct plan *plan, struct hypothesis *hypothesis)
{
    const struct settings *settings = &plan->planner->hypotheses->settings;
    const struct asl_property *property = &plan->program->properties[hypothesis->property];
    bool described = hypothesis->status == STATUS_HOLDS &&
                     (hypothesis->listed || !(hypothesis->severity < settings->place / 2));
    size_t count = described ? hypothesis->reading_count : hypothesis->deciding;
    const struct place *last = NULL;
    for (const struct reading *reading = hypothesis->readings;
         reading < hypothesis->readings + count; reading++) {
        if (!reading->place || reading->place == last ||
            (hypothesis->status == STATUS_REJECTED && !reading->value.known))
            continue;
        last = reading->place;
        for (size_t clause = 0; clause < (described ? CLAUSES : DECIDING_CLAUSES); clause++) {
            const struct asl_reads *reads = reads_of(property, clause);
            for (size_t i = 0; i < reads->count; i++)
                if (plan->program->attributes[reads->items[i]].pattern >= 0)
                    consider(plan, hypothesis, reading->place, reads->items[i]);
        }
    }
}

static void consider_all(struct plan *plan)
{
    if (plan->planner->overhead > 0)
        VEC_EACH (hypothesis, plan->planner->hypotheses->current)
            consider_hypothesis(plan, *hypothesis);
}

static char *reason_for(const struct plan *plan, enum need need)
{
    const struct example *example = &plan->examples[need];
    const struct place *site = example->place;
    struct arena arena = {0};
    const char *property = plan->program->properties[example->hypothesis->property].name;
    const char *attribute = plan->program->attributes[example->attribute].name;
    const char *where =
        arena_printf(&arena, "%s in %s", site->call, frame_text(&site->frame, &arena));
    struct units share = units_percent(place_time(plan->model, site) / plan->model->core_time);
    char *text =
        need == NEED_LACKING ? xprintf("%s takes %s of core time, and %s there lacks %s", where,
                                       share.text, property, attribute)
        : need == NEED_NEW
            ? xprintf("%s has calls of a length that was not examined for %s, which %s reads",
                      where, attribute, property)
        : need == NEED_THIN
            ? xprintf("%s at %s rests on the %s of a few long calls", property, where, attribute)
        : need == NEED_CAUSE ? xprintf("%s holds at %s, and needs more samples for its %s",
                                       property, where, attribute)
                             : xprintf("The calls at the sites of %s have gone on since they were "
                                       "examined, and may have changed",
                                       property);
    if (example->count > 1 && need != NEED_STALE)
        xappend(&text, "; the like goes for %d more hypothes%s", example->count - 1,
                example->count > 2 ? "es" : "is");
    xappend(&text, ".");
    arena_free(&arena);
    return text;
}

static char *reasons_of(const struct plan *plan)
{
    char *text = NULL;
    for (enum need need = 0; need < NEED_NONE; need++) {
        if (!plan->examples[need].count || (text && (need == NEED_STALE || plan->closing)))
            continue;
        char *reason = reason_for(plan, need);
        xappend(&text, "%s%s",
                text ? " "
                : plan->closing
                    ? "The program has ended, so even small gaps are closed from its last calls. "
                    : "",
                reason);
        free(reason);
    }
    return text;
}

/* The agents run each of the patterns at each of the places. */
static void remember(struct plan *plan)
{
    struct experiment *experiment = plan->experiment;
    TABLE_EACH (const struct place, site, plan->places) {
        VEC_PUSH(experiment->places, site);
        VEC_EACH (pattern, experiment->patterns) {
            struct history *history = history_of(plan->planner, site, *pattern);
            history->looks++;
            history->seconds = place_time(plan->model, site);
            history->closed = plan->closing;
        }
        VEC_EACH (pattern, experiment->causes) {
            struct history *history = history_of(plan->planner, site, *pattern);
            history->cause_looks++;
            history->cause_closed = plan->closing;
        }
    }
}

/* The wrappers' cost cannot be helped; where it eats the budget, a quarter is still left for
 * this. */
double planner_debt(const struct planner *planner, const struct model *model,
                    struct spending spending)
{
    double budget = planner->overhead * model->core_time;
    return spending.rest / fmax(budget - spending.census, budget / 4) - 1;
}

bool planner_next(struct planner *planner, const struct model *model, struct spending spending,
                  bool closing, struct experiment *experiment)
{
    *experiment = (struct experiment){0};
    const struct settings *settings = &planner->hypotheses->settings;
    bool solvent = closing || planner_debt(planner, model, spending) < 0;
    struct plan plan = {.planner = planner,
                        .model = model,
                        .program = planner->hypotheses->program,
                        .closing = closing,
                        .affordable = spending.examined < EVENT_SHARE * spending.calls && solvent,
                        .least_share = solvent ? settings->refine
                                               : fmax(settings->refine, settings->report / 2),
                        .experiment = experiment};
    /* The last calls can be traced to causes only once, so at the end all that holds is found
     * first. */
    plan.causes = !closing || planner->closing;
    planner->closing = closing;
    consider_all(&plan);
    if (!plan.causes && !experiment->patterns.count) {
        plan.causes = true;
        consider_all(&plan);
    }
    bool planned = experiment->patterns.count;
    if (planned) {
        remember(&plan);
        bool causes = experiment->causes.count;
        experiment->id = ++planner->last_id;
        experiment->purpose = causes ? "causes" : "patterns";
        experiment->past = closing;
        experiment->seconds = closing ? 0 : WINDOW;
        experiment->hertz = causes ? CAUSE_HERTZ : 0;
        experiment->quota = causes ? CAUSE_QUOTA : QUOTA;
        if (closing) /* as much of the past as keeps the events a small share of the calls */
            experiment->quota = (int)fmin(experiment->quota, EVENT_SHARE / 5 * spending.calls);
        experiment->reason = reasons_of(&plan);
    }
    table_free(&plan.places);
    table_free(&plan.asked);
    return planned;
}
