/* Each finding's source lines and evidence. */
#include "report/html/html.h"

#include "base/units.h"
#include "report/sources.h"
#include "report/studies.h"

#include <math.h>
#include <string.h>

enum { AROUND = 4, MOST_RANKS = 6, MOST_CALLERS = 12, MOST_EXPERIMENTS = 5 };

static json_t *excerpt_of(struct words *words, struct sources *sources,
                          const struct db_place *place)
{
    json_t *excerpt = HTML("place", words_place(words, place));
    if (!place || !place->path || place->line <= 0)
        return excerpt;
    html_set(excerpt, "path", words_format(words, "%s:%d", place->path, place->line));
    if (words->options->no_source)
        return excerpt;
    const struct source *source = sources_read(sources, place->path);
    if ((size_t)place->line > source->lines.count)
        html_set(excerpt, "remark",
                 "That line is not on the machine that made this page; --source-map OLD=NEW says "
                 "where the sources are.");
    else if (source->changed > words->snapshot->run.started)
        html_set(excerpt, "remark", "The file is newer than the run, so its lines may have moved.");
    for (int number = place->line > AROUND ? place->line - AROUND : 1;
         (size_t)place->line <= source->lines.count && (size_t)number <= source->lines.count &&
         number <= place->line + AROUND;
         number++)
        html_add(excerpt, "lines",
                 HTML("number", html_id(words, number), "text", source->lines.items[number - 1],
                      "marked", number == place->line ? "yes" : NULL));
    return excerpt;
}

static void add_chain(json_t *detail, struct words *words, const struct db_hypothesis *hypothesis,
                      int depth)
{
    if (!hypothesis || depth == DB_DEPTH)
        return;
    add_chain(detail, words, db_find_hypothesis(words->snapshot, hypothesis->parent), depth + 1);
    json_t *link = html_add(detail, "chain",
                            HTML("property", hypothesis->property, "status", hypothesis->status,
                                 "reason", hypothesis->reason));
    for (const struct db_input *input = hypothesis->inputs;
         input < hypothesis->inputs + hypothesis->input_count; input++)
        html_add(link, "inputs",
                 HTML("name", input->attribute, "value", input->value ? input->value : "unknown"));
}

static const char *value_of(struct words *words, const struct db_evidence *evidence)
{
    bool scaled = evidence->basis && strcmp(evidence->basis, "measured") != 0;
    return words_format(words, "%s: %s%s",
                        evidence->rank < 0 ? "the other ranks"
                                           : words_format(words, "rank %d", evidence->rank),
                        isnan(evidence->value) ? "unknown" : units_number(evidence->value).text,
                        scaled ? words_format(words, " (%s from %s)", evidence->basis,
                                              words_percent(words, evidence->coverage))
                               : "");
}

static void add_evidence(json_t *detail, struct words *words,
                         const struct db_hypothesis *hypothesis)
{
    json_t *row = NULL;
    const char *attribute = "";
    size_t count = 0;
    VEC_EACH (evidence, words->snapshot->evidence) {
        if (evidence->step != hypothesis->step || evidence->place != hypothesis->place)
            continue;
        if (!row || strcmp(evidence->attribute, attribute) != 0) {
            row = html_add(detail, "evidence", HTML("name", attribute = evidence->attribute));
            count = 0;
        }
        if (++count <= MOST_RANKS)
            html_add(row, "values", html_text(value_of(words, evidence)));
        else if (evidence + 1 ==
                     words->snapshot->evidence.items + words->snapshot->evidence.count ||
                 evidence[1].place != evidence->place ||
                 strcmp(evidence[1].attribute, attribute) != 0)
            html_set(row, "more",
                     words_format(words, "and %zu more, down to %s", count - MOST_RANKS,
                                  units_number(evidence->value).text));
    }
}

static void add_experiments(json_t *detail, struct words *words, struct db_numbers used)
{
    html_set(detail, "used", words_numbers(words, "experiment", used));
    for (size_t i = 0; i < used.count && i < MOST_EXPERIMENTS; i++)
        VEC_EACH (experiment, words->snapshot->experiments)
            if (experiment->id == used.items[i])
                html_add(detail, "experiments",
                         HTML("id", html_id(words, experiment->id), "purpose", experiment->purpose,
                              "start", words_time(words, experiment->start), "reason",
                              experiment->reason));
}

static void add_detail(json_t *page, struct words *words, struct sources *sources,
                       const struct db_finding *finding)
{
    struct db_snapshot *snapshot = words->snapshot;
    const struct db_hypothesis *hypothesis = db_find_hypothesis(snapshot, finding->hypothesis);
    const struct db_place *cause = db_find_place(snapshot, finding->cause);
    const char *id = html_id(words, finding->id);
    json_t *detail = html_add(page, "details",
                              HTML("id", id, "property", hypothesis->property, "cost",
                                   words_cost(words, finding->severity, finding->seconds),
                                   "callers", words_ways(words, finding), "confidence",
                                   words_percent(words, finding->confidence)));
    json_t *excerpt = html_add(
        detail, "excerpts", excerpt_of(words, sources, db_find_place(snapshot, hypothesis->place)));
    html_set(excerpt, "label", "Where");
    html_set(excerpt, "place", words_where(words, finding));
    if (cause) {
        excerpt = html_add(detail, "excerpts", excerpt_of(words, sources, cause));
        html_set(excerpt, "label", "Cause");
        html_set(excerpt, "anchor", words_format(words, "cause-%s", id));
    }
    for (int i = 0; cause && i < MOST_CALLERS && (cause = db_find_place(snapshot, cause->parent));
         i++)
        html_add(detail, "path", html_text(words_place(words, cause)));
    VEC_EACH (study, snapshot->studies)
        if (studies_concern(study, snapshot, hypothesis))
            html_add(detail, "loops",
                     HTML("id", html_id(words, study->experiment), "name", study->name));
    add_chain(detail, words, hypothesis, 0);
    add_evidence(detail, words, hypothesis);
    add_experiments(detail, words, hypothesis->experiments);
}

void html_add_details(json_t *page, struct words *words)
{
    struct sources sources = {0};
    for (size_t i = 0; i < words->snapshot->findings.count && i < HTML_DETAILS; i++)
        add_detail(page, words, &sources, &words->snapshot->findings.items[i]);
    sources_free(&sources);
}
