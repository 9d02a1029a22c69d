#include "db/read.h"

#include "base/secrets.h"
#include "db/owner.h"
#include "db/statement.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The first column of every row, and then NULL. */
static const char *const *read_texts(struct db *db, sqlite3_stmt *rows, struct arena *arena)
{
    VEC(const char *) texts = {0};
    while (db_next(db, rows))
        VEC_PUSH(texts, db_text(rows, 0, arena));
    VEC_PUSH(texts, NULL);
    const char *const *copy = arena_copy(arena, texts.items, texts.count * sizeof *texts.items);
    VEC_FREE(texts);
    return copy;
}

static enum db_state state_named(const char *name)
{
    for (enum db_state state = DB_RUNNING; name && state < DB_KILLED; state++)
        if (strcmp(name, db_state_name(state)) == 0)
            return state;
    return DB_INTERRUPTED;
}

/* The run's id is 0 if there is none. */
static struct db_run read_run(struct db *db, int64_t id, struct arena *arena)
{
    struct db_run run = {0};
    DB_EACH(row, db, "run", INTEGER(id))
    {
        run = (struct db_run){.id = sqlite3_column_int64(row, 0),
                              .folder = db_text(row, 1, arena),
                              .host = db_text(row, 2, arena),
                              .strategy = db_text(row, 3, arena),
                              .job = db_text(row, 4, arena),
                              .pid = sqlite3_column_int(row, 5),
                              .started = db_real(row, 6),
                              .threshold = db_real(row, 7),
                              .state = state_named(db_text(row, 8, arena)),
                              .exit_status = sqlite3_column_int(row, 9),
                              .launches = sqlite3_column_int(row, 10),
                              .steps = sqlite3_column_int(row, 11),
                              .ranks = sqlite3_column_int(row, 12),
                              .threads = sqlite3_column_int(row, 13),
                              .nodes = sqlite3_column_int(row, 14),
                              .wall_seconds = db_real(row, 15),
                              .core_seconds = db_real(row, 16),
                              .calls = sqlite3_column_int64(row, 17),
                              .calls_examined = sqlite3_column_int64(row, 18),
                              .calls_unmatched = sqlite3_column_int64(row, 19),
                              .overhead_seconds = db_real(row, 20),
                              .blind = sqlite3_column_int(row, 21),
                              .source = db_text(row, 22, arena),
                              .events = sqlite3_column_int64(row, 23)};
    }
    run.command = read_texts(db, db_query(db, "arguments", VALUES(INTEGER(id))), arena);
    run.command = secrets_mask_command(arena, run.command); /* an older Sounder did not */
    /* Asked while the transaction keeps the search from storing its end and leaving. */
    if (run.state == DB_RUNNING && db_owner_is_gone(&run))
        run.state = DB_KILLED;
    return run;
}

static void read_steps(struct db *db, struct db_snapshot *snapshot)
{
    DB_EACH(row, db, "steps", INTEGER(snapshot->run.id))
    {
        VEC_PUSH(snapshot->steps, (struct db_step){.id = sqlite3_column_int(row, 0),
                                                   .program = db_text(row, 1, &snapshot->arena),
                                                   .ranks = sqlite3_column_int(row, 2),
                                                   .threads = sqlite3_column_int(row, 3),
                                                   .nodes = sqlite3_column_int(row, 4),
                                                   .core_seconds = db_real(row, 5)});
    }
}

static void read_experiments(struct db *db, struct db_snapshot *snapshot)
{
    struct arena *arena = &snapshot->arena;
    DB_EACH(row, db, "experiments", INTEGER(snapshot->run.id))
    {
        struct db_experiment experiment = {.id = sqlite3_column_int(row, 0),
                                           .launch = sqlite3_column_int(row, 1),
                                           .purpose = db_text(row, 2, arena),
                                           .reason = db_text(row, 3, arena),
                                           .places = db_numbers(row, 4, arena),
                                           .start = db_real(row, 5),
                                           .seconds = db_real(row, 6),
                                           .events = sqlite3_column_int64(row, 7)};
        sqlite3_stmt *measured =
            db_query(db, "measured", VALUES(INTEGER(snapshot->run.id), INTEGER(experiment.id)));
        experiment.measured = read_texts(db, measured, arena);
        VEC_PUSH(snapshot->experiments, experiment);
    }
}

static void read_places(struct db *db, struct db_snapshot *snapshot)
{
    struct arena *arena = &snapshot->arena;
    DB_EACH(row, db, "places", INTEGER(snapshot->run.id))
    {
        struct db_place place = {.id = sqlite3_column_int(row, 0),
                                 .parent = sqlite3_column_int(row, 1),
                                 .kind = db_text(row, 2, arena),
                                 .call = db_text(row, 3, arena),
                                 .function = db_text(row, 4, arena),
                                 .path = db_text(row, 5, arena),
                                 .line = sqlite3_column_int(row, 6),
                                 .object = db_text(row, 7, arena),
                                 .build_id = db_text(row, 8, arena),
                                 .offset = (uint64_t)sqlite3_column_int64(row, 9),
                                 .label = db_text(row, 10, arena)};
        VEC_PUSH(snapshot->places, place);
    }
}

static void read_hypotheses(struct db *db, struct db_snapshot *snapshot)
{
    struct arena *arena = &snapshot->arena;
    DB_EACH(row, db, "hypotheses", INTEGER(snapshot->run.id))
    {
        struct db_hypothesis hypothesis = {.id = sqlite3_column_int(row, 0),
                                           .parent = sqlite3_column_int(row, 1),
                                           .step = sqlite3_column_int(row, 2),
                                           .place = sqlite3_column_int(row, 3),
                                           .property = db_text(row, 4, arena),
                                           .status = db_text(row, 5, arena),
                                           .reason = db_text(row, 6, arena),
                                           .severity = db_real(row, 7),
                                           .experiments = db_numbers(row, 8, arena)};
        VEC_PUSH(snapshot->hypotheses, hypothesis);
    }
}

/* How many hypotheses lie above the finding's. */
static int depth(const struct db_snapshot *snapshot, const struct db_finding *finding)
{
    int count = 0;
    const struct db_hypothesis *hypothesis = db_find_hypothesis(snapshot, finding->hypothesis);
    for (; hypothesis && count < DB_DEPTH; count++)
        hypothesis = db_find_hypothesis(snapshot, hypothesis->parent);
    return count;
}

static int compare_findings(const void *left, const void *right, void *snapshot)
{
    const struct db_finding *a = left, *b = right;
    if (a->observation != b->observation)
        return a->observation - b->observation;
    double first = fmax(a->severity, -1), second = fmax(b->severity, -1); /* unknown comes last */
    if (first != second)
        return first > second ? -1 : 1;
    int deeper = depth(snapshot, b) - depth(snapshot, a);
    return deeper ? deeper : (a->id > b->id) - (a->id < b->id);
}

static void link_findings(struct db_snapshot *snapshot)
{
    struct table by_hypothesis = {0};
    VEC_EACH (finding, snapshot->findings)
        table_put(&by_hypothesis, (uint64_t)finding->hypothesis, finding);
    VEC_EACH (finding, snapshot->findings) {
        const struct db_hypothesis *above = db_find_hypothesis(snapshot, finding->hypothesis);
        for (int i = 0; above && !finding->parent && i < DB_DEPTH; i++) {
            const struct db_finding *parent = table_get(&by_hypothesis, (uint64_t)above->parent);
            finding->parent = parent ? parent->id : 0;
            above = db_find_hypothesis(snapshot, above->parent);
        }
    }
    table_free(&by_hypothesis);
}

static void read_paths(struct db *db, struct db_snapshot *snapshot, struct db_finding *finding)
{
    VEC(struct db_path) paths = {0};
    DB_EACH(row, db, "call_paths", INTEGER(snapshot->run.id), INTEGER(finding->hypothesis))
    {
        VEC_PUSH(paths, (struct db_path){sqlite3_column_int(row, 0), db_real(row, 1)});
    }
    finding->paths = arena_copy(&snapshot->arena, paths.items, paths.count * sizeof *paths.items);
    finding->path_count = paths.count;
    VEC_FREE(paths);
}

static void read_findings(struct db *db, struct db_snapshot *snapshot)
{
    struct arena *arena = &snapshot->arena;
    DB_EACH(row, db, "findings", INTEGER(snapshot->run.id))
    {
        struct db_finding finding = {.id = sqlite3_column_int64(row, 0),
                                     .hypothesis = sqlite3_column_int(row, 1),
                                     .observation = sqlite3_column_int(row, 2),
                                     .severity = db_real(row, 3),
                                     .seconds = db_real(row, 4),
                                     .confidence = db_real(row, 5),
                                     .ranks = db_numbers(row, 6, arena),
                                     .advice = db_text(row, 7, arena),
                                     .cause = sqlite3_column_int(row, 8),
                                     .cause_ranks = db_numbers(row, 9, arena),
                                     .cause_seconds = db_real(row, 10),
                                     .cause_blocked = sqlite3_column_int(row, 11),
                                     .cause_indirect = sqlite3_column_int(row, 12),
                                     .library = db_text(row, 13, arena),
                                     .library_share = db_real(row, 14),
                                     .tune = db_text(row, 15, arena)};
        read_paths(db, snapshot, &finding);
        VEC_PUSH(snapshot->findings, finding);
    }
    link_findings(snapshot);
    if (snapshot->findings.items)
        qsort_r(snapshot->findings.items, snapshot->findings.count, sizeof(struct db_finding),
                compare_findings, snapshot);
}

static void read_totals(struct db *db, struct db_snapshot *snapshot)
{
    struct arena *arena = &snapshot->arena;
    DB_EACH(row, db, "totals", INTEGER(snapshot->run.id))
    {
        VEC_PUSH(snapshot->totals, (struct db_total){.property = db_text(row, 0, arena),
                                                     .description = db_text(row, 1, arena),
                                                     .observation = sqlite3_column_int(row, 2),
                                                     .seconds = db_real(row, 3),
                                                     .not_measured = db_text(row, 4, arena)});
    }
}

static void read_figures(struct db *db, struct db_snapshot *snapshot)
{
    struct arena *arena = &snapshot->arena;
    DB_EACH(row, db, "figures", INTEGER(snapshot->run.id))
    {
        VEC_PUSH(snapshot->figures, (struct db_figure){.section = db_text(row, 0, arena),
                                                       .name = db_text(row, 1, arena),
                                                       .step = sqlite3_column_int(row, 2),
                                                       .place = sqlite3_column_int(row, 3),
                                                       .rank = sqlite3_column_int(row, 4),
                                                       .value = db_real(row, 5),
                                                       .unit = db_text(row, 6, arena),
                                                       .note = db_text(row, 7, arena),
                                                       .title = db_text(row, 8, arena),
                                                       .group = db_text(row, 9, arena),
                                                       .superseded = sqlite3_column_int(row, 10)});
    }
}

static void read_messages(struct db *db, struct db_snapshot *snapshot)
{
    DB_EACH(row, db, "messages", INTEGER(snapshot->run.id))
    {
        VEC_PUSH(snapshot->messages, (struct db_traffic){.from = sqlite3_column_int(row, 0),
                                                         .to = sqlite3_column_int(row, 1),
                                                         .count = sqlite3_column_int64(row, 2),
                                                         .bytes = sqlite3_column_int64(row, 3)});
    }
}

static struct db_snapshot *read_snapshot(struct db *db, int64_t id)
{
    struct db_snapshot *snapshot = xcalloc(1, sizeof *snapshot);
    snapshot->run = read_run(db, id, &snapshot->arena);
    read_steps(db, snapshot);
    read_experiments(db, snapshot);
    read_places(db, snapshot);
    read_hypotheses(db, snapshot);
    read_findings(db, snapshot);
    read_totals(db, snapshot);
    read_figures(db, snapshot);
    read_messages(db, snapshot);
    DB_EACH(row, db, "notes", INTEGER(id))
    {
        VEC_PUSH(snapshot->notes, db_text(row, 0, &snapshot->arena));
    }
    return snapshot;
}

struct db_snapshot *db_read_run(struct db *db, int64_t id, const char *job, struct error *error)
{
    db_start(db, DB_READ, DB_PATIENCE);
    if (!id) {
        sqlite3_stmt *latest = job ? db_query(db, "latest_run_of_job", VALUES(TEXT(job)))
                                   : db_query(db, "latest_run", NULL);
        while (db_next(db, latest))
            id = sqlite3_column_int64(latest, 0);
    }
    struct db_snapshot *snapshot = read_snapshot(db, id);
    if (db_finish(db, false, error) == 0) {
        if (snapshot->run.id)
            return snapshot;
        if (id)
            error_set(error, "%s has no run %" PRId64 "; `sounder runs` lists them", db->path, id);
        else if (job)
            error_set(error, "%s has no run of job %s; `sounder runs` lists them", db->path, job);
        else
            error_set(error, "%s has no runs; `sounder search` adds one", db->path);
    }
    db_snapshot_destroy(snapshot);
    return NULL;
}

static void read_inputs(struct db *db, struct db_snapshot *snapshot,
                        struct db_hypothesis *hypothesis)
{
    struct arena *arena = &snapshot->arena;
    VEC(struct db_input) inputs = {0};
    DB_EACH(row, db, "inputs", INTEGER(snapshot->run.id), INTEGER(hypothesis->id))
    {
        VEC_PUSH(inputs, (struct db_input){db_text(row, 0, arena), db_text(row, 1, arena)});
    }
    hypothesis->inputs = arena_copy(arena, inputs.items, inputs.count * sizeof *inputs.items);
    hypothesis->input_count = inputs.count;
    VEC_FREE(inputs);
}

void db_read_grounds(struct db *db, struct db_snapshot *snapshot, sqlite3_stmt *row)
{
    struct arena *arena = &snapshot->arena;
    VEC_EACH (hypothesis, snapshot->hypotheses)
        read_inputs(db, snapshot, hypothesis);
    while (db_next(db, row)) {
        VEC_PUSH(snapshot->evidence, (struct db_evidence){.step = sqlite3_column_int(row, 0),
                                                          .experiment = sqlite3_column_int(row, 1),
                                                          .place = sqlite3_column_int(row, 2),
                                                          .rank = sqlite3_column_int(row, 3),
                                                          .attribute = db_text(row, 4, arena),
                                                          .value = db_real(row, 5),
                                                          .coverage = db_real(row, 6),
                                                          .basis = db_text(row, 7, arena)});
    }
}

struct db_snapshot *db_read_finding(struct db *db, int64_t finding, struct error *error)
{
    int64_t run = 0;
    int subject = 0;
    db_start(db, DB_READ, DB_PATIENCE);
    DB_EACH(row, db, "locate_finding", INTEGER(finding))
    {
        run = sqlite3_column_int64(row, 0);
        subject = sqlite3_column_int(row, 1);
    }
    struct db_snapshot *snapshot = read_snapshot(db, run);
    snapshot->finding = finding;
    snapshot->subject = db_find_hypothesis(snapshot, subject);
    if (snapshot->subject)
        db_read_grounds(db, snapshot,
                        db_query(db, "latest_evidence",
                                 VALUES(INTEGER(run), INTEGER(snapshot->subject->step),
                                        INTEGER(snapshot->subject->place))));
    if (db_finish(db, false, error) == 0) {
        if (snapshot->subject &&
            db_read_studies(db, run, &snapshot->studies, &snapshot->arena, error) == 0)
            return snapshot;
        if (!snapshot->subject)
            error_set(error, "%s has no finding %" PRId64 "; `sounder report` gives their numbers",
                      db->path, finding);
    }
    db_snapshot_destroy(snapshot);
    return NULL;
}

void db_snapshot_destroy(struct db_snapshot *snapshot)
{
    if (!snapshot)
        return;
    db_studies_free(&snapshot->studies);
    VEC_FREE(snapshot->steps);
    VEC_FREE(snapshot->experiments);
    VEC_FREE(snapshot->places);
    VEC_FREE(snapshot->hypotheses);
    VEC_FREE(snapshot->findings);
    VEC_FREE(snapshot->totals);
    VEC_FREE(snapshot->messages);
    VEC_FREE(snapshot->figures);
    VEC_FREE(snapshot->notes);
    VEC_FREE(snapshot->evidence);
    VEC_FREE(snapshot->usages);
    VEC_FREE(snapshot->sizes);
    arena_free(&snapshot->arena);
    free(snapshot);
}

/* For records whose first member is their id. */
static int compare_ids(const void *left, const void *right)
{
    int a = *(const int *)left, b = *(const int *)right;
    return (a > b) - (a < b);
}

#define FIND(vec, id)                                                                              \
    ((vec).items ? bsearch(&(id), (vec).items, (vec).count, sizeof *(vec).items, compare_ids)      \
                 : NULL)

const struct db_place *db_find_place(const struct db_snapshot *snapshot, int id)
{
    return FIND(snapshot->places, id);
}

const struct db_hypothesis *db_find_hypothesis(const struct db_snapshot *snapshot, int id)
{
    return FIND(snapshot->hypotheses, id);
}

double db_find_figure(const struct db_snapshot *snapshot, const char *section, const char *name)
{
    VEC_EACH (figure, snapshot->figures)
        if (!figure->step && strcmp(figure->section, section) == 0 &&
            strcmp(figure->name, name) == 0)
            return figure->value;
    return NAN;
}

static double read_verdict_figure(struct db *db, int64_t run, const char *name)
{
    double value = NAN;
    DB_EACH(row, db, "figure", INTEGER(run), TEXT(SECTION_VERDICT), TEXT(name))
    {
        value = db_real(row, 0);
    }
    return value;
}

struct db_listing *db_list_runs(struct db *db, const char *job, struct error *error)
{
    struct db_listing *listing = xcalloc(1, sizeof *listing);
    db_start(db, DB_READ, DB_PATIENCE);
    DB_EACH(row, db, "run_ids", TEXT(job))
    {
        int64_t id = sqlite3_column_int64(row, 0);
        struct db_summary summary = {.run = read_run(db, id, &listing->arena), .severity = NAN};
        DB_EACH(top, db, "top_problem", INTEGER(id))
        {
            summary.problem = db_text(top, 0, &listing->arena);
            summary.severity = db_real(top, 1);
        }
        summary.unexplained = read_verdict_figure(db, id, FIGURE_UNEXPLAINED);
        summary.sound_limit = read_verdict_figure(db, id, FIGURE_SOUND_LIMIT);
        VEC_PUSH(listing->runs, summary);
    }
    if (db_finish(db, false, error) == 0)
        return listing;
    db_listing_destroy(listing);
    return NULL;
}

void db_listing_destroy(struct db_listing *listing)
{
    if (!listing)
        return;
    VEC_FREE(listing->runs);
    arena_free(&listing->arena);
    free(listing);
}
