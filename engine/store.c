#include "engine/store.h"

#include "base/hash.h"
#include "engine/glimpses.h"
#include "engine/nodes.h"
#include "engine/objects.h"
#include "engine/place_ids.h"
#include "engine/profiles.h"
#include "engine/routes.h"
#include "engine/stream.h"
#include "engine/wording.h"

static const double PATIENCE = 60; /* seconds, unless the database has a lower limit */
/* A run that goes on is archived after so many seconds, and then whenever it has lasted twice as
 * long. */
static const double FIRST_ARCHIVE = 20;

struct stored_experiment {
    struct db_experiment record;
    bool stored;
};

struct store {
    db_study_list studies;
    struct db *db;
    struct hypotheses *hypotheses;
    struct arena arena;
    struct table places, experiments;
    struct table values; /* the evidence and traffic as stored */
    bool clear, clear_readings, final, has_files;
    int launch;
    size_t objects;
    double next_archive;
};

struct store *store_create(struct db *db, struct hypotheses *hypotheses)
{
    struct store *store = xcalloc(1, sizeof *store);
    *store = (struct store){
        .db = db, .hypotheses = hypotheses, .launch = 1, .next_archive = FIRST_ARCHIVE};
    return store;
}

void store_destroy(struct store *store)
{
    if (!store)
        return;
    table_free_values(&store->places);
    table_free_values(&store->experiments);
    table_free_values(&store->values);
    arena_free(&store->arena);
    db_studies_free(&store->studies);
    free(store);
}

static const char *const *measured_by(struct store *store, const struct experiment *experiment)
{
    const struct asl_program *program = store->hypotheses->program;
    const char **names = arena_alloc(&store->arena, (program->attribute_count + 1) * sizeof *names);
    size_t count = 0;
    for (size_t i = 0; experiment->id == CENSUS_EXPERIMENT && i < program->attribute_count; i++) {
        const struct asl_attribute *attribute = &program->attributes[i];
        if (attribute->measurement && attribute->type.kind == ASL_NUMBER && !attribute->type.set &&
            (strcmp(attribute->measurement, "census") == 0 ||
             strcmp(attribute->measurement, "samples") == 0))
            names[count++] = attribute_title(program, (int)i, &store->arena);
    }
    VEC_EACH (attribute, experiment->attributes)
        names[count++] = attribute_title(program, *attribute, &store->arena);
    VEC_EACH (pattern, experiment->patterns)
        names[count++] =
            attribute_title(program, program->patterns[*pattern].attribute, &store->arena);
    VEC_EACH (pattern, experiment->causes)
        names[count++] =
            attribute_title(program, program->patterns[*pattern].cause_attribute, &store->arena);
    return names;
}

void store_experiment(struct store *store, const struct experiment *experiment, double start)
{
    int *places = arena_alloc(&store->arena, experiment->places.count * sizeof *places);
    for (size_t i = 0; i < experiment->places.count; i++)
        places[i] = id_of_place(&store->places, experiment->places.items[i]);
    struct stored_experiment *stored =
        table_ensure(&store->experiments, (uint64_t)experiment->id, sizeof *stored);
    stored->record =
        (struct db_experiment){.id = experiment->id,
                               .launch = store->launch,
                               .purpose = experiment->purpose,
                               .reason = arena_strdup(&store->arena, experiment->reason),
                               .measured = measured_by(store, experiment),
                               .places = {places, experiment->places.count},
                               .start = start};
}

void store_experiment_end(struct store *store, int id, double end, int64_t events)
{
    struct stored_experiment *stored = table_get(&store->experiments, (uint64_t)id);
    if (!stored)
        return;
    stored->record.seconds = end - stored->record.start;
    stored->record.events = events;
    stored->stored = false;
}

void store_launch(struct store *store, int launch)
{
    store->launch = launch;
}

void store_forget_steps(struct store *store, bool with_readings)
{
    store->clear = true;
    store->clear_readings |= with_readings;
    table_free_values(&store->values);
}

static bool has_changed(struct store *store, uint64_t key, double value)
{
    bool is_new = !table_get(&store->values, key);
    double *stored = table_ensure(&store->values, key, sizeof *stored);
    bool changed = is_new || *stored != value;
    *stored = value;
    return changed;
}

static void put_value(struct store *store, struct db_evidence evidence)
{
    uint64_t key = hash_add(hash_add((uint64_t)evidence.step, (uint64_t)evidence.place),
                            (uint64_t)evidence.rank);
    if (has_changed(store, hash_text(key, evidence.attribute), evidence.value))
        db_put_evidence(store->db, &evidence);
}

static void put_cells(struct store *store, const struct model *model, const struct place *part)
{
    int place = id_of_place(&store->places, part);
    VEC_EACH (cell, part->cells) {
        if (cell->text || cell->column == model->source)
            continue;
        double coverage = cell_coverage(model, part, cell);
        put_value(store, (struct db_evidence){
                             .step = part->step->id,
                             .experiment = cell->last,
                             .place = place,
                             .rank = part->rank->number,
                             .attribute = model->evidence->columns.items[cell->column],
                             .value = cell->value * (cell->fold == FOLD_SUM ? part->weight : 1),
                             .coverage = coverage,
                             .basis = coverage > 0.999 ? "measured" : "scaled"});
    }
}

static void put_rank(struct store *store, const struct model *model, const struct rank *rank)
{
    const struct {
        const char *name;
        double value;
    } values[] = {{"lifetime", rank->process->facts.lifetime},
                  {"threads", rank->threads},
                  {"mpi_time", rank->mpi_time},
                  {"setup_time", rank->setup_time}};
    int step = rank->step->id;
    for (size_t i = 0; i < COUNT_OF(values); i++)
        put_value(store, (struct db_evidence){step, CENSUS_EXPERIMENT, 0, rank->number,
                                              values[i].name, values[i].value, 1, "measured"});
    VEC_EACH (cell, rank->cells)
        if (!cell->text)
            put_value(store, (struct db_evidence){step, cell->last, 0, rank->number,
                                                  model->evidence->columns.items[cell->column],
                                                  cell->value, 1, "measured"});
    TABLE_EACH (const struct wire_traffic, traffic, rank->process->traffic)
        if (has_changed(store, hash_add((uint64_t)traffic, 0),
                        (double)(traffic->count + traffic->bytes)))
            db_put_traffic(store->db,
                           &(struct db_traffic){step, rank->number, (int)traffic->to,
                                                (int64_t)traffic->count, (int64_t)traffic->bytes});
    TABLE_EACH (const struct wire_sizes, sizes, rank->process->sizes)
        if (has_changed(store, hash_add((uint64_t)sizes, 0), (double)(sizes->count + sizes->bytes)))
            db_put_sizes(
                store->db,
                &(struct db_sizes){step, rank->number,
                                   sizes->size ? (int64_t)((uint64_t)1 << (sizes->size - 1)) : 0,
                                   (int64_t)sizes->count, (int64_t)sizes->bytes});
}

static void put_step(struct store *store, const struct model *model, const struct step *step,
                     struct db_run *run)
{
    struct db_step record = {.id = step->id,
                             .program = step->ranks.items[0]->process->facts.program,
                             .ranks = step->size,
                             .core_seconds = step->core_time};
    VEC_EACH (rank, step->ranks)
        record.threads = (*rank)->threads > record.threads ? (*rank)->threads : record.threads;
    record.nodes = (int)step->nodes.entries.count;
    db_put_step(store->db, &record);
    run->ranks = record.ranks > run->ranks ? record.ranks : run->ranks;
    run->threads = record.threads > run->threads ? record.threads : run->threads;
    VEC_EACH (rank, step->ranks)
        put_rank(store, model, *rank);
}

static int compare_ints(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

/* Writing takes a core from the program, so small places wait for its end. */
static bool can_wait(const struct store *store, const struct model *model,
                     const struct place *place)
{
    return !store->final && place && !place->whole->listed &&
           place_time(model, place->whole) +
                   cell_of(&place->whole->cells, model->blocked_time)->value <
               store->hypotheses->settings.refine * model->core_time;
}

/* Figures change all the time; those of a small hypothesis are renewed only at the end. */
static void put_hypothesis(struct store *store, struct model *model, struct hypothesis *hypothesis)
{
    const struct hypotheses *hypotheses = store->hypotheses;
    uint64_t digest = hash_add(hypothesis->status, hypothesis->experiments.count);
    if (can_wait(store, model, hypothesis->place) ||
        (!store->final && !hypothesis->listed && hypothesis->stored.digest == digest &&
         !(hypothesis->severity >= hypotheses->settings.place)))
        return;

    VEC_SORT(hypothesis->experiments, compare_ints);
    struct db_hypothesis record = {
        .id = hypothesis->id,
        .parent = hypothesis->parent ? hypothesis->parent->id : 0,
        .step = hypothesis->step->id,
        .place = id_of_place(&store->places, hypothesis->shown),
        .property = hypotheses->program->properties[hypothesis->property].name,
        .severity = hypothesis->severity,
        .experiments = {hypothesis->experiments.items, hypothesis->experiments.count}};
    word_hypothesis(hypotheses, model, hypothesis, store->final, &record);
    db_put_hypothesis(store->db, &record);
    hypothesis->stored.digest = digest;
    hypothesis->stored.parent = record.parent;
    hypothesis->stored.step = record.step;
    hypothesis->stored.place = record.place;
}

static void withdraw_hypotheses(struct store *store)
{
    const struct hypotheses *hypotheses = store->hypotheses;
    TABLE_EACH (const struct hypothesis, hypothesis, hypotheses->all)
        if (hypothesis->round != hypotheses->round && hypothesis->stored.step)
            db_put_hypothesis(
                store->db,
                &(struct db_hypothesis){
                    .id = hypothesis->id,
                    .parent = hypothesis->stored.parent,
                    .step = hypothesis->stored.step,
                    .place = hypothesis->stored.place,
                    .property = hypotheses->program->properties[hypothesis->property].name,
                    .status = "rejected",
                    .reason =
                        "later evidence took away its place, or the hypothesis that it refines",
                    .severity = NAN});
}

static void add_ways(struct store *store, struct model *model, const struct place *place,
                     struct db_finding *finding)
{
    struct ways ways = routes_to(place->whole);
    struct db_path *paths = arena_alloc(&model->arena, ways.count * sizeof *paths);
    for (size_t i = 0; i < ways.count; i++)
        paths[i] = (struct db_path){id_of_path(&store->places, ways.items[i].callers),
                                    ways.items[i].share};
    finding->paths = paths;
    finding->path_count = ways.count;
    finding->library = ways.library;
    finding->library_share = ways.library_share;
}

static struct db_finding finding_of(struct store *store, struct model *model,
                                    struct hypothesis *hypothesis)
{
    VEC_SORT(hypothesis->ranks, compare_ints);
    if (hypothesis->ranks.count && hypothesis->ranks.items[0] == POOL_RANK)
        hypothesis->ranks.count = 0;
    struct db_finding finding = {
        .hypothesis = hypothesis->id,
        .observation = store->hypotheses->program->properties[hypothesis->property].observation,
        .severity = hypothesis->severity,
        .seconds = hypothesis->severity * model->core_time,
        .confidence = hypothesis->confidence,
        .ranks = {hypothesis->ranks.items, hypothesis->ranks.count},
        .advice = hypothesis->advice,
        .tune = word_settings(hypothesis->tune, &model->arena),
        .cause_seconds = NAN,
        .library_share = NAN};
    if (hypothesis->shown)
        add_ways(store, model, hypothesis->shown, &finding);
    const struct cause *cause = hypothesis->cause;
    if (!cause)
        return finding;
    int *ranks = arena_alloc(&model->arena, cause->rank_count * sizeof *ranks);
    for (size_t i = 0; i < cause->rank_count; i++)
        ranks[i] = cause->ranks[i]->number;
    finding.cause = id_of_path(&store->places, cause->path);
    finding.cause_ranks = (struct db_numbers){ranks, cause->rank_count};
    finding.cause_seconds = cause->share * finding.seconds;
    finding.cause_blocked = cause->blocked;
    finding.cause_indirect = cause->indirect;
    return finding;
}

static void put_results(struct store *store, struct model *model, const struct gaps *gaps)
{
    const struct hypotheses *hypotheses = store->hypotheses;
    VEC(struct db_finding) findings = {0};
    VEC_EACH (hypothesis, hypotheses->current) {
        put_hypothesis(store, model, *hypothesis);
        if ((*hypothesis)->listed)
            VEC_PUSH(findings, finding_of(store, model, *hypothesis));
    }
    if (store->final)
        withdraw_hypotheses(store);
    db_set_findings(store->db, findings.items, findings.count);
    VEC_FREE(findings);
    for (int i = 0; i < (int)hypotheses->program->property_count; i++) {
        const struct asl_property *property = &hypotheses->program->properties[i];
        bool timed = !gaps->unknown[i] && property->severity.entry >= 0;
        if (hypotheses_cover(hypotheses, i) && !property->disabled)
            db_put_total(store->db,
                         &(struct db_total){property->name, property->doc, property->observation,
                                            timed ? hypotheses->totals[i] * model->core_time : NAN,
                                            gaps->properties[i]});
    }
    db_set_notes(store->db, gaps->notes.items, gaps->notes.count);
}

static void put_figures(struct store *store, const figure_list *figures)
{
    VEC(struct db_figure) records = {0};
    VEC_EACH (figure, *figures)
        VEC_PUSH(records, (struct db_figure){.section = figure->section,
                                             .name = figure->name,
                                             .step = figure->step ? figure->step->id : 0,
                                             .place = id_of_place(&store->places, figure->place),
                                             .rank = figure->rank ? figure->rank->number : -1,
                                             .value = figure->value,
                                             .unit = figure->unit,
                                             .note = figure->note,
                                             .title = figure->title,
                                             .group = figure->group,
                                             .superseded = figure->superseded});
    db_set_figures(store->db, records.items, records.count);
    VEC_FREE(records);
}

static void put_object(void *context, const char *class, struct subject subject,
                       const char *attributes)
{
    struct store *store = context;
    db_put_object(store->db, store->objects++,
                  &(struct db_object){
                      class,
                      subject.object == store->hypotheses->causes.model ? 0 : subject.step->id,
                      id_of_place(&store->places, subject.place),
                      subject.rank ? subject.rank->number : -1, attributes});
}

/* All that evaluating the run again needs, the pictures, and at its end the objects. */
static void put_archive(struct store *store, const struct db_run *run, struct model *model)
{
    static const char *const origins[] = {
        [ASL_USER] = "user", [ASL_LIBRARY] = "library", [ASL_ADAPTER] = "adapter"};
    const struct asl_program *program = store->hypotheses->program;
    for (size_t i = 0; !store->has_files && i < program->source_count; i++)
        db_put_file(store->db, i,
                    &(struct db_file){program->sources[i].name, program->sources[i].text,
                                      origins[program->sources[i].origin]});
    if (!store->final && run->wall_seconds < store->next_archive)
        return;
    store->objects = 0;
    if (store->final)
        objects_list(store->hypotheses, put_object, store);
    struct bytes stream = stream_write(model->evidence, model->frames, program);
    db_put_archive(store->db, &stream);
    db_clear_pictures(store->db);
    VEC_EACH (step, model->steps) {
        profile_put(store->db, &store->places, model, *step);
        glimpses_put(store->db, &store->places, model, *step);
    }
    bytes_free(&stream);
    store->next_archive = 2 * run->wall_seconds;
}

static void mark_stored(struct store *store, bool stored)
{
    place_ids_put(&store->places, stored ? store->db : NULL);
    TABLE_EACH (struct stored_experiment, experiment, store->experiments) {
        if (stored && !experiment->stored)
            db_put_experiment(store->db, &experiment->record);
        experiment->stored = stored;
    }
}

static void mark_unstored(struct store *store)
{
    mark_stored(store, false);
    table_free_values(&store->values);
    TABLE_EACH (struct hypothesis, hypothesis, store->hypotheses->all)
        hypothesis->stored.digest = 0;
}

void store_move(struct store *store, struct db *db)
{
    mark_unstored(store);
    store->db = db;
    store->has_files = false;
    store->next_archive = FIRST_ARCHIVE;
}

void store_study(struct store *store, struct db_study study)
{
    VEC_PUSH(store->studies, study);
}

int store_commit(struct store *store, const struct db_run *facts, struct model *model,
                 const struct gaps *gaps, const figure_list *figures, struct error *error)
{

    struct db_run run = *facts;
    store->final = run.state != DB_RUNNING;
    if (db_begin(store->db, run.id, PATIENCE, error) != 0)
        return -1;
    if (store->clear)
        db_clear_steps(store->db);
    if (store->clear_readings)
        db_clear_readings(store->db);
    VEC_EACH (step, model->steps)
        put_step(store, model, *step, &run);
    run.steps = (int)model->steps.count;
    run.nodes = nodes_count(model);
    run.core_seconds = model->core_time;
    run.blind = gaps->blind;
    db_put_run(store->db, &run);
    VEC_EACH (place, model->places)
        if ((*place)->rank && !can_wait(store, model, *place))
            put_cells(store, model, *place);
    put_results(store, model, gaps);
    put_figures(store, figures);
    readings_put(store->db, &store->places, model);
    for (size_t i = 0; store->final && i < store->studies.count; i++)
        db_put_study(store->db, &store->studies.items[i]);
    put_archive(store, &run, model);
    mark_stored(store, true);
    if (db_commit(store->db, error) == 0) {
        store->clear = store->clear_readings = false;
        store->has_files = true;
        return 0;
    }
    mark_unstored(store);
    return -1;
}
