#include "report/report.h"

#include "base/hash.h"
#include "base/table.h"
#include "base/units.h"
#include "report/studies.h"
#include "report/words.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    COLUMN = 13,
    MOST_SERIES = 8,
    MOST_ATTRIBUTES = 12,
    MOST_PLACES = 3,
    MOST_RANKS = 4,
    MOST_CALLERS = 12,
    WIDEST_NAME = 32,
};

struct explanation {
    struct words words;
    struct page page;
    struct db_snapshot *snapshot;
    bool all, cut; /* whether nothing may be left out, and whether something was */
};

/* Experiments that repeat one another. */
struct series {
    const struct db_experiment *first, *last;
    VEC(int) ids;
    double seconds;
    int64_t events;
    bool moves;    /* between places */
    bool evidence; /* for the finding */
};

#define ROW(explanation, label, ...) page_row(&(explanation)->page, label, COLUMN, __VA_ARGS__)

/* Whether the thing with this index, counted from 0, is to be shown. */
static bool within(struct explanation *explanation, size_t index, size_t most)
{
    bool shown = explanation->all || index < most;
    explanation->cut |= !shown;
    return shown;
}

static void write_title(struct explanation *explanation, const char *title)
{
    page_gap(&explanation->page);
    page_line(&explanation->page, "%s", title);
}

static const struct db_finding *finding_of(struct db_snapshot *snapshot, int hypothesis)
{
    VEC_EACH (finding, snapshot->findings)
        if (finding->hypothesis == hypothesis)
            return finding;
    return NULL;
}

static void write_summary(struct explanation *explanation, const struct db_finding *finding)
{
    struct words *words = &explanation->words;
    struct db_snapshot *snapshot = explanation->snapshot;
    const struct db_hypothesis *subject = snapshot->subject;
    page_line(&explanation->page, "Finding %" PRId64 " of run %" PRId64 ": %s, %s",
              snapshot->finding, snapshot->run.id, subject->property,
              finding ? words_cost(words, finding->severity, finding->seconds)
                      : "withdrawn on later evidence");
    VEC_EACH (total, snapshot->totals)
        if (total->description && strcmp(total->property, subject->property) == 0)
            ROW(explanation, "  what", "%s", total->description);
    ROW(explanation, "  where", "%s",
        finding ? words_where(words, finding)
                : words_place(words, db_find_place(snapshot, subject->place)));
    const char *cause = finding ? words_cause(words, finding) : NULL;
    const char *advice = finding ? words_advice(words, finding) : NULL;
    if (cause)
        ROW(explanation, "  cause", "%s", cause);
    if (advice)
        ROW(explanation, "  try", "%s", advice);
    const char *settings = finding ? words_settings(words, finding) : NULL;
    if (settings)
        ROW(explanation, "  tune", "%s", settings);
    if (finding && !isnan(finding->confidence))
        ROW(explanation, "  confidence", "%s", words_percent(words, finding->confidence));
    if (snapshot->run.state != DB_COMPLETE)
        ROW(explanation, "  run", "%s",
            snapshot->run.state == DB_RUNNING ? "still running" : "cut short");
}

static void write_hypothesis(struct explanation *explanation,
                             const struct db_hypothesis *hypothesis, int indent, bool inputs)
{
    struct words *words = &explanation->words;
    const struct db_finding *finding = finding_of(explanation->snapshot, hypothesis->id);
    char *line = xstrdup(hypothesis->status);
    if (hypothesis->severity > 0)
        xappend(&line, " at %s", words_percent(words, hypothesis->severity));
    if (finding)
        xappend(&line, " (finding" TIE "%" PRId64 ")", finding->id);
    if (hypothesis->reason && *hypothesis->reason)
        xappend(&line, ": %s", hypothesis->reason);
    const char *label = words_format(words, "%*s%s", indent, "", hypothesis->property);
    size_t column = strlen(label) + 1;
    page_row(&explanation->page, label, column < WIDEST_NAME ? (int)column : WIDEST_NAME, "%s",
             line);
    free(line);
    for (size_t i = 0; inputs && i < hypothesis->input_count; i++) {
        const struct db_input *input = &hypothesis->inputs[i];
        page_row(&explanation->page, "", indent + 4, "%s = %s", input->attribute,
                 input->value ? input->value : "unknown");
    }
}

/* Writes the hypotheses from the top one down to the subject, and then the others at its place. */
static void write_hypotheses(struct explanation *explanation)
{
    struct db_snapshot *snapshot = explanation->snapshot;
    const struct db_hypothesis *subject = snapshot->subject;
    struct table chain = {0};
    int step = subject->step, place = subject->place;
    for (const struct db_hypothesis *link = subject; link && !table_get(&chain, (uint64_t)link->id);
         link = db_find_hypothesis(snapshot, link->parent))
        table_put(&chain, (uint64_t)link->id, (void *)link);
    write_title(explanation, "Hypotheses, each refining the one before, with the values they read");
    for (size_t i = chain.entries.count; i-- > 0;)
        write_hypothesis(explanation, chain.entries.items[i].value, 2, true);
    size_t count = 0;
    VEC_EACH (other, snapshot->hypotheses) {
        if (other->step != step || other->place != place || table_get(&chain, (uint64_t)other->id))
            continue;
        if (count++ == 0)
            write_title(explanation, "Other hypotheses at this place");
        write_hypothesis(explanation, other, 2, explanation->all);
        explanation->cut |= other->input_count > 0 && !explanation->all;
    }
    table_free(&chain);
}

/* Equal for experiments that measure the same for the same reason, whatever its figures. */
static uint64_t series_key(const struct db_experiment *experiment)
{
    uint64_t key = hash_text((uint64_t)experiment->launch, experiment->purpose);
    for (const char *const *attribute = experiment->measured; *attribute; attribute++)
        key = hash_text(key, *attribute);
    for (const char *c = experiment->reason; c && *c; c++)
        if (!isdigit((unsigned char)*c) && *c != '.')
            key = hash_add(key, (unsigned char)*c);
    return key;
}

static bool same_numbers(struct db_numbers a, struct db_numbers b)
{
    return a.count == b.count && memcmp(a.items, b.items, a.count * sizeof *a.items) == 0;
}

static struct table collect_series(const struct explanation *explanation)
{
    struct table all = {0}, evidence = {0};
    struct db_numbers used = explanation->snapshot->subject->experiments;
    for (size_t i = 0; i < used.count; i++)
        table_put(&evidence, (uint64_t)used.items[i], &evidence);
    VEC_EACH (experiment, explanation->snapshot->experiments) {
        uint64_t key = explanation->all ? (uint64_t)experiment->id : series_key(experiment);
        struct series *series = table_ensure(&all, key, sizeof *series);
        series->first = series->first ? series->first : experiment;
        series->last = experiment;
        VEC_PUSH(series->ids, experiment->id);
        series->seconds += experiment->seconds;
        series->events += experiment->events;
        series->moves |= !same_numbers(experiment->places, series->first->places);
        series->evidence |= table_get(&evidence, (uint64_t)experiment->id) != NULL;
    }
    table_free(&evidence);
    return all;
}

static void write_timing(struct explanation *explanation, const struct series *series)
{
    struct words *words = &explanation->words;
    const struct db_experiment *first = series->first;
    struct db_numbers ids = {series->ids.items, series->ids.count};
    char *line = xprintf("%s: %s, ", words_numbers(words, "experiment", ids),
                         first->purpose ? first->purpose : "?");
    if (explanation->snapshot->run.launches > 1)
        xappend(&line, "launch %d, ", first->launch);
    if (ids.count > 1)
        xappend(&line, "%zu times from %s to %s, for %s in all", ids.count,
                words_time(words, first->start), words_time(words, series->last->start),
                words_time(words, series->seconds));
    else
        xappend(&line, "at %s for %s", words_time(words, first->start),
                words_time(words, series->seconds));
    if (series->events)
        xappend(&line, ", %s", words_count(words, (size_t)series->events, "event"));
    page_row(&explanation->page, series->evidence ? "*" : "", 2, "%s", line);
    free(line);
}

static void write_series(struct explanation *explanation, const struct series *series)
{
    const struct db_experiment *first = series->first;
    write_timing(explanation, series);
    explanation->cut |= series->ids.count > 1;
    if (first->reason)
        ROW(explanation, "    why", "%s%s", first->reason,
            series->ids.count > 1 ? " (the first time)" : "");
    char *measured = NULL, *places = NULL;
    size_t count = 0, named = 0;
    for (; first->measured[count]; count++)
        if (within(explanation, count, MOST_ATTRIBUTES))
            xappend(&measured, "%s%s", named++ ? ", " : "", first->measured[count]);
    if (named < count)
        xappend(&measured, " and %zu" TIE "more", count - named);
    if (measured)
        ROW(explanation, "    measured", "%s", measured);
    size_t i = 0;
    for (; i < first->places.count && within(explanation, i, MOST_PLACES); i++)
        xappend(&places, "%s%s", i ? "; " : "",
                words_place(&explanation->words,
                            db_find_place(explanation->snapshot, first->places.items[i])));
    if (i < first->places.count)
        xappend(&places, "; and %zu" TIE "more", first->places.count - i);
    ROW(explanation, "    where", "%s%s", places ? places : "everywhere",
        series->moves ? "; later elsewhere" : "");
    free(places);
    free(measured);
}

static void write_experiments(struct explanation *explanation)
{
    struct table all = collect_series(explanation), purposes = {0};
    size_t shown = 0, left_out = 0;
    if (all.entries.count)
        write_title(explanation, "Experiments (* gave evidence for this finding)");
    TABLE_EACH (struct series, series, all) {
        /* However long the run, the first of each purpose is shown, and the first with evidence. */
        uint64_t purpose = hash_text(series->evidence, series->first->purpose);
        if (!table_get(&purposes, purpose) || within(explanation, shown, MOST_SERIES)) {
            write_series(explanation, series);
            shown++;
        } else {
            left_out += series->ids.count;
        }
        table_put(&purposes, purpose, series);
        VEC_FREE(series->ids);
    }
    if (left_out)
        page_row(&explanation->page, "", 2, "and %s",
                 words_count(&explanation->words, left_out, "more experiment"));
    table_free(&purposes);
    table_free_values(&all);
}

static void append_value(char **line, struct words *words, const struct db_evidence *evidence)
{
    xappend(line, "%srank" TIE "%d:" TIE "%s", **line ? ", " : "", evidence->rank,
            isnan(evidence->value) ? "unknown" : units_number(evidence->value).text);
    if (!evidence->basis || strcmp(evidence->basis, "measured") == 0)
        return;
    xappend(line, TIE "(%s", evidence->basis);
    if (evidence->coverage < 1)
        xappend(line, TIE "from" TIE "%s", words_percent(words, evidence->coverage));
    xappend(line, ")");
}

static void write_evidence(struct explanation *explanation)
{
    const struct db_evidence *items = explanation->snapshot->evidence.items;
    size_t count = explanation->snapshot->evidence.count, width = 0;
    for (size_t i = 0; i < count; i++)
        if (strlen(items[i].attribute) > width && strlen(items[i].attribute) <= WIDEST_NAME)
            width = strlen(items[i].attribute);
    if (count)
        write_title(explanation, "Evidence at this place, largest first (in seconds and bytes)");
    for (size_t first = 0, end = 0; first < count; first = end) {
        char *line = xstrdup("");
        size_t hidden = 0;
        for (; end < count && strcmp(items[end].attribute, items[first].attribute) == 0; end++) {
            if (within(explanation, end - first, MOST_RANKS))
                append_value(&line, &explanation->words, &items[end]);
            else
                hidden++;
        }
        if (hidden)
            xappend(&line, ", and %zu" TIE "more down to" TIE "%s", hidden,
                    units_number(items[end - 1].value).text);
        page_row(&explanation->page,
                 words_format(&explanation->words, "  %s", items[first].attribute), (int)width + 4,
                 "%s", line);
        free(line);
    }
}

static void write_call_path(struct explanation *explanation, const struct db_finding *finding)
{
    const struct db_place *place = db_find_place(explanation->snapshot, finding->cause);
    if (!place)
        return;
    write_title(explanation, "Call path of the cause");
    size_t depth = 0, hidden = 0;
    for (; place && depth < DB_DEPTH; depth++) {
        if (within(explanation, depth, MOST_CALLERS))
            page_row(&explanation->page, "", 2, "%s%s", depth ? "called from " : "",
                     words_place(&explanation->words, place));
        else
            hidden++;
        place = db_find_place(explanation->snapshot, place->parent);
    }
    if (hidden)
        page_row(&explanation->page, "", 2, "and %s",
                 words_count(&explanation->words, hidden, "more caller"));
}

void report_explain(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    struct explanation explanation = {.words = {.snapshot = snapshot, .options = options},
                                      .page.out = out,
                                      .snapshot = snapshot,
                                      .all = options->all};
    const struct db_finding *finding = finding_of(snapshot, snapshot->subject->id);
    write_summary(&explanation, finding);
    explanation.cut = studies_write(&explanation.words, &explanation.page);
    write_hypotheses(&explanation);
    write_experiments(&explanation);
    write_evidence(&explanation);
    if (finding)
        write_call_path(&explanation, finding);
    if (explanation.cut || explanation.words.lacks_lines)
        page_gap(&explanation.page);
    if (explanation.cut)
        page_line(&explanation.page, "Add --all to see what was folded or left out.");
    words_write_hints(&explanation.words, &explanation.page, false);
    arena_free(&explanation.words.arena);
}
