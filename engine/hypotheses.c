#include "engine/hypotheses.h"

#include "base/hash.h"

enum { LEAST_PLACES = 3 }; /* listed of a property whose total is spread thinly */

struct round {
    struct hypotheses *hypotheses;
    struct model *model;
    struct reader_state reader;
    struct asl_host host;
    size_t *starts;        /* where each property's instances begin in `current` */
    struct table holding;  /* by property and subject */
    struct table subjects; /* lists, by class */
};

void hypotheses_clear(struct hypotheses *hypotheses)
{
    TABLE_EACH (struct hypothesis, hypothesis, hypotheses->all) {
        VEC_FREE(hypothesis->experiments);
        VEC_FREE(hypothesis->ranks);
    }
    table_free_values(&hypotheses->all);
    VEC_FREE(hypotheses->current);
    causes_free(&hypotheses->causes);
    hypotheses->last_id = 0;
}

bool hypotheses_cover(const struct hypotheses *hypotheses, int property)
{
    for (; property >= 0; property = hypotheses->program->properties[property].refines)
        if (!hypotheses->strategy->covers(hypotheses->program,
                                          &hypotheses->program->properties[property]))
            return false;
    return true;
}

static struct asl_value evaluate(struct round *round, const struct asl_clause *clause,
                                 const void *subject)
{
    return asl_eval(round->hypotheses->program, clause, subject, &round->host);
}

static void decide(struct round *round, const struct asl_property *property,
                   struct hypothesis *hypothesis)
{
    round->reader.missed_past = false;
    struct asl_value condition = evaluate(round, &property->condition, hypothesis->subject);
    hypothesis->status = !condition.known      ? STATUS_OPEN
                         : asl_true(condition) ? STATUS_HOLDS
                                               : STATUS_REJECTED;
    hypothesis->severity = NAN;
    if (hypothesis->status == STATUS_HOLDS && property->severity.entry >= 0) {
        struct asl_value severity = evaluate(round, &property->severity, hypothesis->subject);
        if (severity.known)
            hypothesis->severity = fmax(severity.number, 0);
        else
            hypothesis->status = STATUS_OPEN;
    }
    hypothesis->deciding = round->reader.readings.count;
    hypothesis->lacking = false;
    hypothesis->pastless = hypothesis->status == STATUS_OPEN && round->reader.missed_past;
    VEC_EACH (reading, round->reader.readings)
        hypothesis->lacking |=
            hypothesis->status == STATUS_OPEN && reading->place && !reading->value.known;
}

/* Narrows a finding to ranks: those that RANKS names, else those on which it is severe by
 * itself. */
static void find_ranks(struct round *round, const struct asl_property *property,
                       struct hypothesis *hypothesis)
{
    struct asl_value named = evaluate(round, &property->ranks, hypothesis->subject);
    if (named.known) {
        for (size_t i = 0; i < named.set->count; i++)
            if (named.set->items[i].known)
                VEC_PUSH(hypothesis->ranks,
                         ((const struct rank *)named.set->items[i].object)->number);
        return;
    }
    const struct place *place = hypothesis->place;
    if (!place) {
        VEC_EACH (rank, hypothesis->step->ranks)
            if (hypothesis->rank ? hypothesis->rank == *rank : hypothesis->subject != round->model)
                VEC_PUSH(hypothesis->ranks, (*rank)->number);
        return;
    }
    double *severities = xcalloc(place->ranks.count, sizeof *severities), worst = 0;
    for (size_t i = 0; i < place->ranks.count; i++) {
        struct asl_value severity = evaluate(round, &property->severity, place->ranks.items[i]);
        severities[i] = severity.known ? fmax(severity.number, 0) : 0;
        worst = fmax(worst, severities[i]);
    }
    for (size_t i = 0; i < place->ranks.count; i++)
        if (severities[i] >= round->hypotheses->settings.rank * worst)
            VEC_PUSH(hypothesis->ranks, place->ranks.items[i]->rank->number);
    free(severities);
}

/* A value scaled from few calls deserves less trust than the property itself claims. */
static double support(const struct round *round, const struct hypothesis *hypothesis)
{
    double least = 1;
    for (size_t i = 0; i < hypothesis->deciding; i++) {
        const struct reading *reading = &round->reader.readings.items[i];
        if (!reading->cell || reading->place != hypothesis->place)
            continue;
        double unseen = 1 - cell_coverage(round->model, reading->place, reading->cell);
        least = fmin(least, 1 - unseen / sqrt(reading->cell->calls + 1));
    }
    return least;
}

static void describe(struct round *round, const struct asl_property *property,
                     struct hypothesis *hypothesis)
{
    const void *subject = hypothesis->subject;
    struct asl_value confidence = evaluate(round, &property->confidence, subject);
    struct asl_value cause = evaluate(round, &property->cause, subject);
    struct asl_value advice = evaluate(round, &property->advice, subject);
    hypothesis->confidence =
        support(round, hypothesis) * (confidence.known ? fmin(fmax(confidence.number, 0), 1) : 1);
    struct asl_value place = evaluate(round, &property->place, subject);
    hypothesis->shown = place.known ? place.object : hypothesis->place;
    hypothesis->cause = cause.known ? cause.object : NULL;
    hypothesis->advice = advice.known ? advice.text : NULL;
    struct asl_value tune = evaluate(round, &property->tune, subject);
    hypothesis->tune = tune.known ? tune.text : NULL;
    find_ranks(round, property, hypothesis);
}

static void keep_readings(struct round *round, struct hypothesis *hypothesis)
{
    const struct reader_state *reader = &round->reader;
    hypothesis->reading_count = reader->readings.count;
    hypothesis->readings = arena_copy(&round->model->arena, reader->readings.items,
                                      reader->readings.count * sizeof *reader->readings.items);
    VEC_INCLUDE(hypothesis->experiments, CENSUS_EXPERIMENT);
    VEC_EACH (reading, reader->readings) {
        if (reading->cell && reading->cell->last) {
            VEC_INCLUDE(hypothesis->experiments, reading->cell->first);
            VEC_INCLUDE(hypothesis->experiments, reading->cell->last);
        }
        if (reading->first) {
            VEC_INCLUDE(hypothesis->experiments, reading->first);
            VEC_INCLUDE(hypothesis->experiments, reading->last);
        }
        if (reading->verdict)
            VEC_EACH (experiment, reading->verdict->experiments)
                VEC_INCLUDE(hypothesis->experiments, *experiment);
    }
}

static uint64_t holding_key(int property, const void *subject)
{
    return hash_add((uint64_t)subject, (uint64_t)property);
}

/* A property over another class than the one it refines follows that one's worst in the step. */
static const struct hypothesis *parent_for(const struct round *round, int index,
                                           struct subject subject)
{
    const struct asl_program *program = round->hypotheses->program;
    int parent = program->properties[index].refines;
    const struct hypothesis *found =
        table_get(&round->holding, holding_key(parent, subject.object));
    if (found ||
        asl_is_a(program, program->properties[index].subject, program->properties[parent].subject))
        return found;
    for (size_t i = round->starts[parent]; i < round->starts[parent + 1]; i++) {
        const struct hypothesis *other = round->hypotheses->current.items[i];
        if (hypothesis_holds(other) &&
            (other->step == subject.step || subject.object == round->model) &&
            (!found || other->severity > found->severity))
            found = other;
    }
    return found;
}

static uint64_t key_of(int property, struct subject subject)
{
    return hash_add(hash_add(subject.key, (uint64_t)subject.step->id), (uint64_t)property);
}

const struct hypothesis *hypotheses_find(const struct hypotheses *hypotheses, int property,
                                         struct subject subject)
{
    return table_get(&hypotheses->all, key_of(property, subject));
}

static void instantiate(struct round *round, int index, struct subject subject)
{
    struct hypotheses *hypotheses = round->hypotheses;
    const struct asl_property *property = &hypotheses->program->properties[index];
    const struct hypothesis *parent =
        property->refines < 0 ? NULL : parent_for(round, index, subject);
    if (property->refines >= 0 && !parent)
        return;
    struct hypothesis *hypothesis =
        table_ensure(&hypotheses->all, key_of(index, subject), sizeof *hypothesis);
    hypothesis->id = hypothesis->id ? hypothesis->id : ++hypotheses->last_id;
    hypothesis->property = index;
    hypothesis->round = hypotheses->round;
    hypothesis->parent = parent;
    hypothesis->subject = subject.object;
    hypothesis->step = subject.step;
    hypothesis->place = hypothesis->shown = subject.place;
    hypothesis->rank = subject.rank;
    hypothesis->cause = NULL;
    hypothesis->advice = hypothesis->tune = NULL;
    hypothesis->listed = false;
    hypothesis->ranks.count = 0;
    VEC_PUSH(hypotheses->current, hypothesis);

    round->reader.subject = subject.object;
    round->reader.of_step = subject.object == subject.step;
    round->reader.readings.count = 0;
    decide(round, property, hypothesis);
    if (hypothesis->status == STATUS_HOLDS) {
        table_put(&round->holding, holding_key(index, subject.object), hypothesis);
        hypotheses->totals[index] += isnan(hypothesis->severity) ? 0 : hypothesis->severity;
        if (property->disabled || asl_true(evaluate(round, &property->superseded, subject.object)))
            hypothesis->status = STATUS_SUPERSEDED;
        round->reader.readings.count = hypothesis->deciding;
        if (hypothesis->status == STATUS_HOLDS &&
            !(hypothesis->severity < hypotheses->settings.refine))
            describe(round, property, hypothesis);
    }
    keep_readings(round, hypothesis);
}

subject_list subjects_of(const struct binding *binding, const struct model *model, int class)
{
    const struct asl_program *program = binding->program;
    bool steps = class == asl_find_class(program, "Step"),
         ranks = class == asl_find_class(program, "Process");
    bool places = asl_is_a(program, class, asl_find_class(program, "Place"));
    subject_list subjects = {0};
    if (class == binding->run_class && model->steps.count)
        VEC_PUSH(subjects, (struct subject){.object = model, .step = model->steps.items[0]});
    VEC_EACH (step, model->steps) {
        if (steps)
            VEC_PUSH(subjects, (struct subject){.object = *step, .step = *step});
        if (ranks)
            VEC_EACH (rank, (*step)->ranks)
                VEC_PUSH(subjects,
                         (struct subject){*rank, (uint64_t)(*rank)->number, *step, NULL, *rank});
        if (places)
            TABLE_EACH (const struct place, place, (*step)->places)
                if (binding_is_a(binding, place, class))
                    VEC_PUSH(subjects, (struct subject){place, place->key, *step, place, NULL});
    }
    return subjects;
}

static void instantiate_all(struct round *round, int index)
{
    int class = round->hypotheses->program->properties[index].subject;
    bool known = table_get(&round->subjects, (uint64_t) class);
    subject_list *subjects = table_ensure(&round->subjects, (uint64_t) class, sizeof *subjects);
    if (!known)
        *subjects = subjects_of(round->hypotheses->binding, round->model, class);
    VEC_EACH (subject, *subjects)
        instantiate(round, index, *subject);
}

static int compare_severity(const void *a, const void *b)
{
    double left = (*(struct hypothesis *const *)a)->severity;
    double right = (*(struct hypothesis *const *)b)->severity;
    return (left < right) - (left > right);
}

static void list_findings(struct round *round, int index)
{
    const struct hypotheses *hypotheses = round->hypotheses;
    const struct settings *settings = &hypotheses->settings;
    VEC(struct hypothesis *) holding = {0};
    double total = 0;
    for (size_t i = round->starts[index]; i < round->starts[index + 1]; i++) {
        struct hypothesis *hypothesis = hypotheses->current.items[i];
        if (hypothesis->status == STATUS_HOLDS) {
            VEC_PUSH(holding, hypothesis);
            total += hypothesis->severity;
        }
    }
    VEC_SORT(holding, compare_severity);
    for (size_t i = 0; i < holding.count && !(total < settings->report); i++) {
        struct hypothesis *hypothesis = holding.items[i];
        bool thin = holding.items[0]->severity < settings->place;
        hypothesis->listed = thin ? i < LEAST_PLACES : !(hypothesis->severity < settings->place);
        if (hypothesis->listed && hypothesis->place)
            hypothesis->place->whole->listed = true;
        if (hypothesis->listed && hypothesis->severity < settings->refine) {
            round->reader.subject = hypothesis->subject;
            round->reader.of_step = hypothesis->subject == hypothesis->step;
            round->reader.readings.count = 0;
            decide(round, &hypotheses->program->properties[index], hypothesis);
            describe(round, &hypotheses->program->properties[index], hypothesis);
            keep_readings(round, hypothesis);
        }
    }
    VEC_FREE(holding);
}

void hypotheses_prepare(struct hypotheses *hypotheses, struct model *model)
{
    causes_free(&hypotheses->causes);
    hypotheses->causes = (struct causes){.model = model,
                                         .program = hypotheses->program,
                                         .settings = &hypotheses->settings,
                                         .columns = hypotheses->binding->columns};
}

struct reader_state hypotheses_reader(struct hypotheses *hypotheses)
{
    return (struct reader_state){
        .binding = hypotheses->binding, .causes = &hypotheses->causes, .past = hypotheses->past};
}

void hypotheses_evaluate(struct hypotheses *hypotheses, struct model *model)
{
    const struct asl_program *program = hypotheses->program;
    hypotheses_prepare(hypotheses, model);
    hypotheses->current.count = 0;
    hypotheses->round++;
    hypotheses->totals = arena_alloc(&model->arena, program->property_count * sizeof(double));
    struct round round = {
        .hypotheses = hypotheses,
        .model = model,
        .reader = hypotheses_reader(hypotheses),
        .starts = arena_alloc(&model->arena, (program->property_count + 1) * sizeof *round.starts)};
    round.host = attributes_host(&round.reader);
    for (int i = 0; i < (int)program->property_count; i++) {
        if (hypotheses_cover(hypotheses, i))
            instantiate_all(&round, i);
        round.starts[i + 1] = hypotheses->current.count;
        list_findings(&round, i);
    }
    VEC_FREE(round.reader.readings);
    table_free(&round.reader.sets);
    table_free(&round.holding);
    TABLE_EACH (subject_list, subjects, round.subjects)
        VEC_FREE(*subjects);
    table_free_values(&round.subjects);
}
