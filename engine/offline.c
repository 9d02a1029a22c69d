#include "base/clock.h"
#include "base/hash.h"
#include "base/process.h"
#include "engine/past.h"
#include "engine/review.h"
#include "engine/series.h"
#include "engine/store.h"
#include "engine/stream.h"
#include "engine/wording.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* With `original`, its notes stand for those that only its own circumstances could give. */
static int commit(struct appraisal *appraisal, struct store *store, const struct db_run *run,
                  const char *unexamined, const struct db_snapshot *original, struct error *error)
{
    struct gaps gaps = gaps_find(appraisal->model, &appraisal->hypotheses,
                                 &(struct circumstances){.end = &(struct launch_end){0},
                                                         .live = !run->source,
                                                         .unexamined = unexamined});
    if (original) {
        gaps.notes.count = 0;
        gaps.blind |= original->run.blind;
        VEC_EACH (note, original->notes)
            VEC_PUSH(gaps.notes, *note);
    }
    figure_list figures = {0};
    figures_evaluate(&appraisal->hypotheses, appraisal->model, &figures);
    int status = store_commit(store, run, appraisal->model, &gaps, &figures, error);
    VEC_FREE(figures);
    VEC_FREE(gaps.notes);
    return status;
}

static int store_import(struct appraisal *appraisal, struct db *db, struct db_run *run,
                        struct error *error)
{
    const struct asl_program *program = appraisal->hypotheses.program;
    struct store *store = store_create(db, &appraisal->hypotheses);
    struct experiment experiment = {.id = CENSUS_EXPERIMENT,
                                    .purpose = "import",
                                    .reason = xstrdup("All that the file holds is read.")};
    for (int i = 0; i < (int)program->pattern_count && run->calls; i++)
        VEC_PUSH(experiment.patterns, i);
    store_experiment(store, &experiment, 0);
    store_experiment_end(store, experiment.id, run->wall_seconds, run->events);
    appraisal_evaluate(appraisal, run->wall_seconds);
    run->state = DB_COMPLETE;
    int status = commit(appraisal, store, run, "the trace does not show the partners of some calls",
                        NULL, error);
    experiment_free(&experiment);
    store_destroy(store);
    return status;
}

int offline_import(const struct search_options *options, struct reader stream, struct db *db,
                   struct db_run *run, struct error *error)
{
    struct appraisal appraisal;
    int status = appraisal_open(&appraisal, options, db, &run->id, error);
    status = status < 0 ? -1
                        : stream_read(&appraisal.evidence, appraisal.frames, options->program,
                                      stream, error);
    char host[256] = "", *folder = getcwd(NULL, 0);
    gethostname(host, sizeof host - 1);
    struct db_run facts = {.command = run->command,
                           .folder = folder,
                           .host = host,
                           .strategy = options->strategy->name,
                           .job = process_job(),
                           .pid = getpid(),
                           .started = clock_seconds(CLOCK_REALTIME),
                           .threshold = appraisal.hypotheses.settings.report,
                           .exit_status = -1,
                           .wall_seconds = run->wall_seconds,
                           .overhead_seconds = NAN,
                           .source = run->source,
                           .events = run->events};
    VEC_EACH (node, appraisal.evidence.nodes) {
        facts.calls = facts.calls_examined += (int64_t)node->done.examined;
        facts.calls_unmatched += (int64_t)node->done.unmatched;
    }
    status = status < 0 ? -1 : db_add_run(db, &facts, error);
    run->id = facts.id;
    status = status < 0 ? -1 : store_import(&appraisal, db, &facts, error);
    appraisal_close(&appraisal);
    free(folder);
    return status;
}

/* A stored run */

static void replay_process(struct review *review, const struct process *process, int pattern,
                           size_t column)
{
    struct evidence *evidence = &review->appraisal.evidence;
    size_t time = evidence_column(evidence, "time");
    struct table sums = {0};
    TABLE_EACH (const struct wire_sample, sample, process->samples) {
        if (table_get(&process->values, hash_add(sample->site, column)))
            continue;
        struct replayed part = review->request.replay(review->request.context, pattern, sample);
        struct replayed *sum = table_ensure(&sums, sample->site, sizeof *sum);
        *sum = (struct replayed){sum->value + part.value, sum->blind + part.blind - sample->seconds,
                                 sum->seconds + part.seconds, sum->calls + part.calls};
    }
    VEC_EACH (entry, sums.entries) {
        const struct replayed *sum = entry->value;
        const struct value *seconds = table_get(&process->values, hash_add(entry->key, time));
        if (seconds && sum->calls > 0)
            evidence_add_value(
                evidence, process->node,
                (struct wire_value){
                    process->facts.id, entry->key, evidence->columns.items[column], sum->value,
                    .experiment = 0, .coverage = fmin(sum->seconds / seconds->value, 1),
                    .calls = (uint64_t)sum->calls, .blind = fmax(seconds->value + sum->blind, 0)});
    }
    table_free_values(&sums);
}

static bool has_values(const struct evidence *evidence, size_t column)
{
    TABLE_EACH (const struct process, process, evidence->processes)
        TABLE_EACH (const struct value, value, process->values)
            if (value->column == column)
                return true;
    return false;
}

/* Names each attribute that only an experiment yields and that the run has nowhere. */
static void name_missing(struct review *review, int index)
{
    struct appraisal *appraisal = &review->appraisal;
    struct evidence *evidence = &appraisal->evidence;
    const struct asl_program *program = appraisal->hypotheses.program;
    const struct asl_attribute *attribute = &program->attributes[index];
    enum field field = appraisal->binding->fields[index];
    size_t column = appraisal->binding->columns[index];
    if ((field != FIELD_PATTERN && field != FIELD_COUNT && !binding_is_tool(attribute)) ||
        has_values(evidence, column))
        return;
    subject_list subjects = subjects_of(appraisal->binding, appraisal->model, attribute->owner);
    const char *name = evidence->columns.items[column], *before = evidence_lack(evidence, name);
    before =
        before || field != FIELD_COUNT ? before : evidence_lack(evidence, attribute->measurement);
    char *reason =
        xprintf("this run has no %s; `%s` would collect it",
                attribute_title(program, index, &evidence->arena),
                field == FIELD_PATTERN ? review->request.collector : review->request.searcher);
    if (binding_is_tool(attribute))
        xappend(&reason, ", given --launches 2");
    else if (before && !review->request.snapshot->run.source)
        xappend(&reason, ", but in this run: %s", before);
    if (subjects.count)
        evidence_set_lack(evidence, name, reason);
    free(reason);
    VEC_FREE(subjects);
}

/* The other run is the earlier one, and the only one of another size. */
static int take_earlier(struct review *review, struct error *error)
{
    struct appraisal *appraisal = &review->appraisal;
    review->earlier = past_choose(appraisal->hypotheses.past, review->request.earlier);
    if (!review->earlier)
        return error_set(error, "the evidence of run %lld is damaged",
                         (long long)review->request.earlier);
    TABLE_EACH (pace_list, paces, appraisal->evidence.paces)
        paces->count = 0;
    struct link series = {.socket = -1};
    series_write(review->earlier, &series);
    int result = stream_read(&appraisal->evidence, appraisal->frames, appraisal->hypotheses.program,
                             wire_blob(&series.out), error);
    link_close(&series);
    return result;
}

struct review *review_create(const struct search_options *options, struct db *db,
                             const struct review_request *request, struct error *error)
{
    const struct asl_program *program = options->program;
    struct review *review = xcalloc(1, sizeof *review);
    struct appraisal *appraisal = &review->appraisal;
    review->request = *request;
    if (appraisal_open(appraisal, options, db, &request->snapshot->run.id, error) < 0 ||
        stream_read(&appraisal->evidence, appraisal->frames, program, request->stream, error) < 0 ||
        (request->earlier && take_earlier(review, error) < 0)) {
        review_destroy(review);
        return NULL;
    }
    for (int i = 0; i < (int)program->pattern_count && request->replay; i++) {
        size_t column = appraisal->binding->columns[program->patterns[i].attribute];
        if (program->attributes[program->patterns[i].attribute].owner ==
                asl_find_class(program, "MpiSite") &&
            !has_values(&appraisal->evidence, column))
            TABLE_EACH (const struct process, process, appraisal->evidence.processes)
                replay_process(review, process, i, column);
    }
    appraisal_evaluate(appraisal, request->snapshot->run.wall_seconds);
    for (int i = 0; i < (int)program->attribute_count; i++)
        name_missing(review, i);
    return review;
}

void review_destroy(struct review *review)
{
    if (review)
        appraisal_close(&review->appraisal);
    free(review);
}

/* The experiments stay the original's. */
struct db_snapshot *review_result(struct review *review, struct error *error)
{
    const struct db_snapshot *original = review->request.snapshot;
    struct appraisal *appraisal = &review->appraisal;
    struct db_run run = original->run;
    run.threshold = appraisal->hypotheses.settings.report;
    run.state = DB_COMPLETE;
    struct db *db = db_open_temporary(error);
    if (!db)
        return NULL;
    struct store *store = store_create(db, &appraisal->hypotheses);
    const char *unexamined =
        arena_printf(&appraisal->evidence.arena,
                     "the run has kept too few of the calls that it reads; `%s` would examine more",
                     review->request.collector);
    bool stored = db_add_run(db, &run, error) == 0 &&
                  commit(appraisal, store, &run, unexamined, original, error) == 0;
    struct db_snapshot *snapshot = stored ? db_read_run(db, run.id, NULL, error) : NULL;
    if (snapshot) {
        snapshot->run.id = original->run.id;
        snapshot->run.state = original->run.state;
        VEC_EACH (experiment, original->experiments)
            VEC_PUSH(snapshot->experiments, *experiment);
    }
    store_destroy(store);
    db_close(db);
    return snapshot;
}
