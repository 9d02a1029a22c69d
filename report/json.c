#include "report/report.h"

#include "base/shell.h"
#include "report/account.h"
#include "report/comparison.h"
#include "report/document.h"
#include "report/figures.h"
#include "report/names.h"

#include <math.h>
#include <string.h>

#define set json_object_set_new
#define append json_array_append_new

/* For ids and lines, where 0 is unknown. */
static json_t *nonzero(int64_t value)
{
    return value ? json_integer(value) : json_null();
}

static json_t *numbers(struct db_numbers values)
{
    json_t *array = json_array();
    for (size_t i = 0; i < values.count; i++)
        append(array, json_integer(values.items[i]));
    return array;
}

static json_t *texts(const char *const *values)
{
    json_t *array = json_array();
    for (; *values; values++)
        append(array, document_text(*values));
    return array;
}

static json_t *run_object(const struct db_run *run)
{
    json_t *object = json_object();
    set(object, "id", json_integer(run->id));
    set(object, "command", texts(run->command));
    struct arena arena = {0};
    set(object, "command_line", document_text(shell_command(&arena, run->command)));
    arena_free(&arena);
    set(object, "exit_status", run->exit_status < 0 ? json_null() : json_integer(run->exit_status));
    set(object, "complete", json_boolean(run->state == DB_COMPLETE));
    set(object, "launches", json_integer(run->launches));
    set(object, "wall_seconds", document_real(run->wall_seconds));
    set(object, "core_seconds", document_real(run->core_seconds));
    set(object, "steps", json_integer(run->steps));
    set(object, "ranks", json_integer(run->ranks));
    set(object, "threads", json_integer(run->threads));
    set(object, "nodes", json_integer(run->nodes));
    set(object, "job", document_text(run->job));
    set(object, "events", run->source ? json_integer(run->events) : json_null());
    set(object, "source", document_text(run->source ? run->source : "search"));
    set(object, "state", document_text(db_state_name(run->state)));
    set(object, "blind", json_boolean(run->blind));
    set(object, "started", document_moment(run->started));
    set(object, "host", document_text(run->host));
    set(object, "folder", document_text(run->folder));
    set(object, "strategy", document_text(run->strategy));
    set(object, "threshold", document_real(run->threshold));
    set(object, "calls", json_integer(run->calls));
    set(object, "calls_examined", json_integer(run->calls_examined));
    set(object, "calls_unmatched", json_integer(run->calls_unmatched));
    set(object, "overhead_seconds", document_real(run->overhead_seconds));
    return object;
}

static json_t *step_object(const struct db_step *step)
{
    json_t *object = json_object();
    set(object, "id", json_integer(step->id));
    set(object, "program", document_text(step->program));
    set(object, "ranks", json_integer(step->ranks));
    set(object, "threads", json_integer(step->threads));
    set(object, "nodes", json_integer(step->nodes));
    set(object, "core_seconds", document_real(step->core_seconds));
    return object;
}

static json_t *experiment_object(const struct db_experiment *experiment)
{
    json_t *object = json_object();
    set(object, "id", json_integer(experiment->id));
    set(object, "launch", json_integer(experiment->launch));
    set(object, "purpose", document_text(experiment->purpose));
    set(object, "measured", texts(experiment->measured));
    set(object, "reason", document_text(experiment->reason));
    set(object, "start", document_real(experiment->start));
    set(object, "seconds", document_real(experiment->seconds));
    set(object, "events", json_integer(experiment->events));
    return object;
}

/* Adds the fields that a finding's place, its cause and the cause's callers have in common. */
static json_t *with_code(json_t *object, const struct db_place *place)
{
    set(object, "function", document_text(place->function));
    set(object, "file", document_text(names_last_part(place->path)));
    set(object, "line", nonzero(place->line));
    set(object, "object", document_text(names_last_part(place->object)));
    set(object, "offset", place->object ? json_integer((json_int_t)place->offset) : json_null());
    return object;
}

static const struct db_place *place_or_unknown(struct db_snapshot *snapshot, int id)
{
    static const struct db_place unknown;
    const struct db_place *place = db_find_place(snapshot, id);
    return place ? place : &unknown;
}

static json_t *where_object(const struct db_place *place)
{
    json_t *object = json_object();
    set(object, "call", document_text(place->call));
    set(with_code(object, place), "path", document_text(place->path));
    set(object, "label", document_text(place->label));
    return object;
}

/* The names of the functions that lead to a place, the outermost first. */
static json_t *callers(struct db_snapshot *snapshot, const struct db_place *place)
{
    json_t *array = json_array();
    place = db_find_place(snapshot, place->parent);
    for (int i = 0; place && i < DB_DEPTH; i++, place = db_find_place(snapshot, place->parent))
        json_array_insert_new(array, 0, document_text(place->function));
    return array;
}

static json_t *cause_object(struct db_snapshot *snapshot, const struct db_finding *finding)
{
    if (!finding->cause && !finding->cause_ranks.count)
        return json_null();
    const struct db_place *place = place_or_unknown(snapshot, finding->cause);
    json_t *object = with_code(json_object(), place);
    set(object, "ranks", numbers(finding->cause_ranks));
    set(object, "seconds", document_real(finding->cause_seconds));
    set(object, "blocked", json_boolean(finding->cause_blocked));
    set(object, "indirect", json_boolean(finding->cause_indirect));
    set(object, "path", callers(snapshot, place));
    return object;
}

static json_t *path_objects(struct db_snapshot *snapshot, const struct db_finding *finding)
{
    json_t *paths = json_array();
    for (size_t i = 0; i < finding->path_count; i++) {
        json_t *frames = json_array();
        const struct db_place *place = db_find_place(snapshot, finding->paths[i].place);
        for (int depth = 0; place && depth < DB_DEPTH;
             depth++, place = db_find_place(snapshot, place->parent))
            json_array_insert_new(frames, 0, with_code(json_object(), place));
        append(paths, json_pack("{soso}", "share", document_real(finding->paths[i].share),
                                "callers", frames));
    }
    return paths;
}

static json_t *finding_object(struct db_snapshot *snapshot, const struct db_finding *finding)
{
    const struct db_hypothesis *hypothesis = db_find_hypothesis(snapshot, finding->hypothesis);
    json_t *object = json_object();
    set(object, "id", json_integer(finding->id));
    set(object, "parent", nonzero(finding->parent));
    set(object, "step", nonzero(hypothesis->step));
    set(object, "property", document_text(hypothesis->property));
    set(object, "kind", document_text(finding->observation ? "observation" : "problem"));
    set(object, "severity", document_real(finding->severity));
    set(object, "seconds", document_real(finding->seconds));
    set(object, "confidence", document_real(finding->confidence));
    set(object, "where", where_object(place_or_unknown(snapshot, hypothesis->place)));
    set(object, "ranks", numbers(finding->ranks));
    set(object, "cause", cause_object(snapshot, finding));
    set(object, "call_paths", path_objects(snapshot, finding));
    set(object, "library",
        finding->library ? json_pack("{soso}", "object", document_text(finding->library), "share",
                                     document_real(finding->library_share))
                         : json_null());
    set(object, "advice", document_text(finding->advice));
    json_t *tune = finding->tune ? json_loads(finding->tune, 0, NULL) : NULL;
    set(object, "tune", tune ? tune : json_array());
    set(object, "experiments", numbers(hypothesis->experiments));
    return object;
}

static json_t *figure_object(struct db_snapshot *snapshot, const struct db_figure *figure)
{
    json_t *object = json_object();
    set(object, "section", document_text(figure->section));
    set(object, "name", document_text(figure->name));
    set(object, "step", nonzero(figure->step));
    set(object, "rank", figure->rank < 0 ? json_null() : json_integer(figure->rank));
    set(object, "where",
        figure->place ? where_object(place_or_unknown(snapshot, figure->place)) : json_null());
    bool count =
        !*figure->unit && figure->value == trunc(figure->value) && fabs(figure->value) < 0x1p62;
    set(object, "value",
        count ? json_integer((json_int_t)figure->value) : document_real(figure->value));
    set(object, "unit", document_text(figure->unit));
    set(object, "note", document_text(figure->note));
    return object;
}

static json_t *section_object(struct db_snapshot *snapshot, const char *name)
{
    json_t *object = json_object();
    VEC_EACH (figure, snapshot->figures)
        if (!figure->step && strcmp(figure->section, name) == 0)
            set(object, figure->name, document_real(figure->value));
    return object;
}

static json_t *verdict_object(struct db_snapshot *snapshot)
{
    struct account account = account_of(snapshot);
    json_t *places = json_array();
    VEC_EACH (each, account.places) {
        const struct db_figure *figure = *each;
        append(places,
               json_pack("{sososososo}", "share", document_real(figure->value), "what",
                         document_text(figure->title), "step", nonzero(figure->step), "where",
                         figure->place ? where_object(place_or_unknown(snapshot, figure->place))
                                       : json_null(),
                         "advice", document_text(figure->note)));
    }
    VEC_FREE(account.places);
    return json_pack("{sssoso}", "kind", db_verdict_name(account.kind), "unexplained",
                     document_real(account.unexplained), "places", places);
}

static json_t *message_object(const struct db_traffic *traffic)
{
    return json_pack("{sisisIsI}", "from", traffic->from, "to", traffic->to, "count",
                     (json_int_t)traffic->count, "bytes", (json_int_t)traffic->bytes);
}

void report_json(FILE *out, struct db_snapshot *snapshot)
{
    json_t *document = document_create();
    set(document, "run", run_object(&snapshot->run));
    set(document, "verdict", verdict_object(snapshot));
    set(document, SECTION_EFFICIENCY, section_object(snapshot, SECTION_EFFICIENCY));
    set(document, SECTION_BREAKDOWN, section_object(snapshot, SECTION_BREAKDOWN));
    json_t *steps = document_section(document, "steps", json_array());
    json_t *experiments = document_section(document, "experiments", json_array());
    json_t *findings = document_section(document, "findings", json_array());
    json_t *totals = document_section(document, "totals", json_object());
    json_t *figures = document_section(document, "figures", json_array());
    json_t *messages = document_section(document, "messages", json_array());
    json_t *unmeasured = document_section(document, "not_measured", json_array());
    json_t *notes = document_section(document, "notes", json_array());
    VEC_EACH (step, snapshot->steps)
        append(steps, step_object(step));
    VEC_EACH (experiment, snapshot->experiments)
        append(experiments, experiment_object(experiment));
    VEC_EACH (finding, snapshot->findings)
        append(findings, finding_object(snapshot, finding));
    VEC_EACH (total, snapshot->totals) {
        if (isfinite(total->seconds) || !total->not_measured)
            set(totals, total->property, document_real(total->seconds));
        if (total->not_measured)
            append(unmeasured, json_pack("{soso}", "property", document_text(total->property),
                                         "reason", document_text(total->not_measured)));
    }
    VEC_EACH (figure, snapshot->figures)
        append(figures, figure_object(snapshot, figure));
    VEC_EACH (traffic, snapshot->messages)
        append(messages, message_object(traffic));
    VEC_EACH (note, snapshot->notes)
        append(notes, document_text(*note));
    document_write(out, document);
}

static json_t *growth_object(const struct db_growth *growth)
{
    return json_pack("{sosososo}", "function", document_text(growth->function), "call",
                     document_text(growth->call), "before", document_real(growth->before), "after",
                     document_real(growth->after));
}

static json_t *totals_object(const struct db_comparison *comparison)
{
    json_t *totals = json_object();
    VEC_EACH (after, comparison->after->totals)
        VEC_EACH (before, comparison->before->totals)
            if (strcmp(before->property, after->property) == 0 &&
                (before->seconds > 0 || after->seconds > 0))
                set(totals, after->property,
                    json_pack("{soso}", "before", document_real(before->seconds), "after",
                              document_real(after->seconds)));
    return totals;
}

void report_comparison_json(FILE *out, const struct db_comparison *comparison)
{
    const struct db_run *before = &comparison->before->run, *after = &comparison->after->run;
    json_t *document = document_create();
    set(document, "before", run_object(before));
    set(document, "after", run_object(after));
    set(document, "slowdown", document_real(after->wall_seconds / before->wall_seconds));
    json_t *findings = document_section(document, "findings", json_array());
    json_t *figures = document_section(document, "figures", json_array());
    json_t *places = document_section(document, "places", json_array());
    json_t *changes = document_section(document, "changes", json_array());
    set(document, "totals", totals_object(comparison));
    VEC_EACH (finding, comparison->verdict->findings)
        append(findings, finding_object(comparison->verdict, finding));
    VEC_EACH (figure, comparison->verdict->figures)
        if (strcmp(figure->section, SECTION_SCALING) == 0)
            append(figures, figure_object(comparison->verdict, figure));
    VEC_EACH (growth, comparison->growths)
        append(places, growth_object(growth));
    VEC_EACH (change, comparison->changes)
        append(changes,
               json_pack("{sososo}", "what", document_text(change->what), "before",
                         document_text(change->before), "after", document_text(change->after)));
    document_write(out, document);
}

void report_runs_json(FILE *out, struct db_listing *listing)
{
    json_t *document = document_create(), *runs = document_section(document, "runs", json_array());
    VEC_EACH (summary, listing->runs)
        append(runs, run_object(&summary->run));
    document_write(out, document);
}
