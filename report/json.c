#include "report/report.h"

#include "report/figures.h"
#include "report/names.h"
#include "report/page.h"

#include <jansson.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { JSON_FORMAT = 1, DIGITS = 9 };

#define set json_object_set_new
#define append json_array_append_new

static json_t *text(const char *value)
{
    if (!value)
        return json_null();
    char *valid = page_utf8(value);
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

static json_t *real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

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
        append(array, text(*values));
    return array;
}

static json_t *moment(double seconds)
{
    char buffer[64];
    struct tm parts;
    if (!(fabs(seconds) < 1e15) || !gmtime_r(&(time_t){(time_t)seconds}, &parts) ||
        !strftime(buffer, sizeof buffer, "%FT%TZ", &parts))
        return json_null();
    return json_string(buffer);
}

static json_t *run_object(const struct db_run *run)
{
    json_t *object = json_object();
    set(object, "id", json_integer(run->id));
    set(object, "command", texts(run->command));
    set(object, "exit_status", run->exit_status < 0 ? json_null() : json_integer(run->exit_status));
    set(object, "complete", json_boolean(run->state == DB_COMPLETE));
    set(object, "launches", json_integer(run->launches));
    set(object, "wall_seconds", real(run->wall_seconds));
    set(object, "core_seconds", real(run->core_seconds));
    set(object, "steps", json_integer(run->steps));
    set(object, "ranks", json_integer(run->ranks));
    set(object, "threads", json_integer(run->threads));
    set(object, "nodes", json_integer(run->nodes));
    set(object, "job", text(run->job));
    set(object, "events", run->source ? json_integer(run->events) : json_null());
    set(object, "source", text(run->source ? run->source : "search"));
    set(object, "state", text(db_state_name(run->state)));
    set(object, "blind", json_boolean(run->blind));
    set(object, "started", moment(run->started));
    set(object, "host", text(run->host));
    set(object, "folder", text(run->folder));
    set(object, "strategy", text(run->strategy));
    set(object, "threshold", real(run->threshold));
    set(object, "calls", json_integer(run->calls));
    set(object, "calls_examined", json_integer(run->calls_examined));
    set(object, "calls_unmatched", json_integer(run->calls_unmatched));
    set(object, "overhead_seconds", real(run->overhead_seconds));
    return object;
}

static json_t *step_object(const struct db_step *step)
{
    json_t *object = json_object();
    set(object, "id", json_integer(step->id));
    set(object, "program", text(step->program));
    set(object, "ranks", json_integer(step->ranks));
    set(object, "threads", json_integer(step->threads));
    set(object, "nodes", json_integer(step->nodes));
    set(object, "core_seconds", real(step->core_seconds));
    return object;
}

static json_t *experiment_object(const struct db_experiment *experiment)
{
    json_t *object = json_object();
    set(object, "id", json_integer(experiment->id));
    set(object, "launch", json_integer(experiment->launch));
    set(object, "purpose", text(experiment->purpose));
    set(object, "measured", texts(experiment->measured));
    set(object, "reason", text(experiment->reason));
    set(object, "start", real(experiment->start));
    set(object, "seconds", real(experiment->seconds));
    set(object, "events", json_integer(experiment->events));
    return object;
}

/* Adds the fields that a finding's place, its cause and the cause's callers have in common. */
static json_t *with_code(json_t *object, const struct db_place *place)
{
    set(object, "function", text(place->function));
    set(object, "file", text(names_last_part(place->path)));
    set(object, "line", nonzero(place->line));
    set(object, "object", text(names_last_part(place->object)));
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
    set(object, "call", text(place->call));
    set(with_code(object, place), "path", text(place->path));
    set(object, "label", text(place->label));
    return object;
}

/* The names of the functions that lead to a place, the outermost first. */
static json_t *callers(struct db_snapshot *snapshot, const struct db_place *place)
{
    json_t *array = json_array();
    place = db_find_place(snapshot, place->parent);
    for (int i = 0; place && i < DB_DEPTH; i++, place = db_find_place(snapshot, place->parent))
        json_array_insert_new(array, 0, text(place->function));
    return array;
}

static json_t *cause_object(struct db_snapshot *snapshot, const struct db_finding *finding)
{
    if (!finding->cause && !finding->cause_ranks.count)
        return json_null();
    const struct db_place *place = place_or_unknown(snapshot, finding->cause);
    json_t *object = with_code(json_object(), place);
    set(object, "ranks", numbers(finding->cause_ranks));
    set(object, "seconds", real(finding->cause_seconds));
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
        append(paths,
               json_pack("{soso}", "share", real(finding->paths[i].share), "callers", frames));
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
    set(object, "property", text(hypothesis->property));
    set(object, "kind", text(finding->observation ? "observation" : "problem"));
    set(object, "severity", real(finding->severity));
    set(object, "seconds", real(finding->seconds));
    set(object, "confidence", real(finding->confidence));
    set(object, "where", where_object(place_or_unknown(snapshot, hypothesis->place)));
    set(object, "ranks", numbers(finding->ranks));
    set(object, "cause", cause_object(snapshot, finding));
    set(object, "call_paths", path_objects(snapshot, finding));
    set(object, "library",
        finding->library ? json_pack("{soso}", "object", text(finding->library), "share",
                                     real(finding->library_share))
                         : json_null());
    set(object, "advice", text(finding->advice));
    json_t *tune = finding->tune ? json_loads(finding->tune, 0, NULL) : NULL;
    set(object, "tune", tune ? tune : json_array());
    set(object, "experiments", numbers(hypothesis->experiments));
    return object;
}

static json_t *figure_object(struct db_snapshot *snapshot, const struct db_figure *figure)
{
    json_t *object = json_object();
    set(object, "section", text(figure->section));
    set(object, "name", text(figure->name));
    set(object, "step", nonzero(figure->step));
    set(object, "rank", figure->rank < 0 ? json_null() : json_integer(figure->rank));
    set(object, "where",
        figure->place ? where_object(place_or_unknown(snapshot, figure->place)) : json_null());
    bool count =
        !*figure->unit && figure->value == trunc(figure->value) && fabs(figure->value) < 0x1p62;
    set(object, "value", count ? json_integer((json_int_t)figure->value) : real(figure->value));
    set(object, "unit", text(figure->unit));
    set(object, "note", text(figure->note));
    return object;
}

static json_t *section_object(struct db_snapshot *snapshot, const char *name)
{
    json_t *object = json_object();
    VEC_EACH (figure, snapshot->figures)
        if (!figure->step && strcmp(figure->section, name) == 0)
            set(object, figure->name, real(figure->value));
    return object;
}

static json_t *message_object(const struct db_traffic *traffic)
{
    return json_pack("{sisisIsI}", "from", traffic->from, "to", traffic->to, "count",
                     (json_int_t)traffic->count, "bytes", (json_int_t)traffic->bytes);
}

/* Adds an empty object or array, and returns it to be filled. */
static json_t *section(json_t *document, const char *name, json_t *empty)
{
    set(document, name, empty);
    return empty;
}

static json_t *new_document(void)
{
    return json_pack("{si}", "format", JSON_FORMAT);
}

/* Escaping all beyond ASCII keeps control characters from a terminal. */
static void write_document(FILE *out, json_t *document)
{
    json_dumpf(document, out, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS));
    fputc('\n', out);
    json_decref(document);
}

void report_json(FILE *out, struct db_snapshot *snapshot)
{
    json_t *document = new_document();
    set(document, "run", run_object(&snapshot->run));
    set(document, SECTION_EFFICIENCY, section_object(snapshot, SECTION_EFFICIENCY));
    set(document, SECTION_BREAKDOWN, section_object(snapshot, SECTION_BREAKDOWN));
    json_t *steps = section(document, "steps", json_array());
    json_t *experiments = section(document, "experiments", json_array());
    json_t *findings = section(document, "findings", json_array());
    json_t *totals = section(document, "totals", json_object());
    json_t *figures = section(document, "figures", json_array());
    json_t *messages = section(document, "messages", json_array());
    json_t *unmeasured = section(document, "not_measured", json_array());
    json_t *notes = section(document, "notes", json_array());
    VEC_EACH (step, snapshot->steps)
        append(steps, step_object(step));
    VEC_EACH (experiment, snapshot->experiments)
        append(experiments, experiment_object(experiment));
    VEC_EACH (finding, snapshot->findings)
        append(findings, finding_object(snapshot, finding));
    VEC_EACH (total, snapshot->totals) {
        if (isfinite(total->seconds) || !total->not_measured)
            set(totals, total->property, real(total->seconds));
        if (total->not_measured)
            append(unmeasured, json_pack("{soso}", "property", text(total->property), "reason",
                                         text(total->not_measured)));
    }
    VEC_EACH (figure, snapshot->figures)
        append(figures, figure_object(snapshot, figure));
    VEC_EACH (traffic, snapshot->messages)
        append(messages, message_object(traffic));
    VEC_EACH (note, snapshot->notes)
        append(notes, text(*note));
    write_document(out, document);
}

void report_runs_json(FILE *out, struct db_listing *listing)
{
    json_t *document = new_document(), *runs = section(document, "runs", json_array());
    VEC_EACH (summary, listing->runs)
        append(runs, run_object(&summary->run));
    write_document(out, document);
}
