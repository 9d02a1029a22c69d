/* A run's page, and its first screen. */
#include "report/html/html.h"

#include "base/embed.h"
#include "report/account.h"
#include "report/figures.h"
#include "report/problems.h"
#include "report/summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

EMBED(html_run_page, "report/html/run.html");

enum { MOST_PROBLEMS = 30, MOST_PLACES = 6, MOST_OBSERVATIONS = 12, FIGURE_COLUMN = 15 };

static const double LEAST_PART = 0.005;

static const char *link_to(struct words *words, const struct db_finding *finding)
{
    return finding - words->snapshot->findings.items < HTML_DETAILS ? html_id(words, finding->id)
                                                                    : NULL;
}

static json_t *place_of(struct words *words, const struct db_finding *finding)
{
    return HTML("id", link_to(words, finding), "share", words_percent(words, finding->severity),
                "where", words_where(words, finding), "doubt", words_doubt(words, finding));
}

static json_t *part_of(struct words *words, const struct part *part)
{
    const struct db_finding *sum = &part->sum;
    json_t *object =
        HTML("property", part->property, "cost", words_cost(words, sum->severity, sum->seconds),
             "width", html_width(words, sum->severity), "advice", words_advice(words, sum), "id",
             link_to(words, part->findings.items[0]));
    for (size_t i = 0; i < part->findings.count && i < MOST_PLACES; i++) {
        json_t *place = html_add(object, "places", place_of(words, part->findings.items[i]));
        if (part->findings.count == 1)
            json_object_del(place, "share");
    }
    if (part->findings.count > MOST_PLACES)
        html_set(object, "more",
                 words_count(words, part->findings.count - MOST_PLACES, "more place"));
    return object;
}

static const char *description_of(const struct db_snapshot *snapshot, const char *property)
{
    VEC_EACH (total, snapshot->totals)
        if (strcmp(total->property, property) == 0)
            return total->description;
    return NULL;
}

static void add_problem(json_t *page, struct words *words, const struct problem *problem)
{
    const struct part *lead = problem->parts.items;
    json_t *card = html_add(page, "problems", part_of(words, lead));
    html_set(card, "what", description_of(words->snapshot, lead->property));
    html_set(card, "cause", words_cause(words, &lead->sum));
    html_set(card, "cause_id", lead->sum.cause ? link_to(words, lead->findings.items[0]) : NULL);
    html_set(card, "gain", isnan(lead->sum.seconds) ? NULL : words_gain(words, lead->sum.severity));
    html_set(card, "tune", words_settings(words, &lead->sum));
    VEC_EACH (part, problem->parts) {
        if (part != lead) {
            json_t *also = html_add(card, "related", part_of(words, part));
            html_set(also, "label", "Also");
            json_object_del(also, "advice");
        }
        VEC_EACH (refinement, part->refinements)
            html_set(html_add(card, "related", part_of(words, refinement)), "label", "Of which");
    }
}

static const char *headline_of(struct words *words, const struct part *lead)
{
    const struct db_finding *sum = &lead->sum;
    const struct db_place *cause = db_find_place(words->snapshot, sum->cause);
    const char *where =
        lead->findings.count > 1
            ? words_format(words, "%zu places", lead->findings.count)
            : words_place(words, db_find_place(
                                     words->snapshot,
                                     db_find_hypothesis(words->snapshot, sum->hypothesis)->place));
    if (isnan(sum->severity))
        return words_format(words, "%s was found at %s.", lead->property, where);
    return words_format(words, "%s of the core time is lost to %s, %s %s.",
                        words_percent(words, sum->severity), lead->property,
                        cause ? "caused by" : "at", cause ? words_place(words, cause) : where);
}

/* Returns the headline if it leads, and else NULL. */
static const char *add_unexplained(json_t *page, struct words *words)
{
    struct account account = account_of(words->snapshot);
    for (size_t i = 0; account.large && i < account.places.count && i < MOST_PLACES; i++) {
        const struct db_figure *figure = account.places.items[i];
        html_add(page, "unexplained",
                 HTML("share", words_percent(words, figure->value), "where",
                      account_place(words, figure), "advice", figure->note));
    }
    html_set(page, "unexplained_share", words_percent(words, account.unexplained));
    VEC_FREE(account.places);
    return account.leads ? account_sentence(words, &account) : NULL;
}

static void add_problems(json_t *page, struct words *words)
{
    struct db_snapshot *snapshot = words->snapshot;
    struct problems problems = problems_collect(snapshot);
    for (size_t i = 0; i < problems.list.count && i < MOST_PROBLEMS; i++)
        add_problem(page, words, &problems.list.items[i]);
    if (problems.list.count > MOST_PROBLEMS)
        html_set(page, "more",
                 words_count(words, problems.list.count - MOST_PROBLEMS, "smaller problem"));
    const char *verdict = problems.list.count ? headline_of(words, problems.list.items->parts.items)
                                              : NULL,
               *warning = summary_warning(words);
    VEC_EACH (total, snapshot->totals) {
        if (!summary_is_scattered(snapshot, total))
            continue;
        double share = total->seconds / snapshot->run.core_seconds;
        html_add(page, "problems",
                 HTML("property", total->property, "cost", words_cost(words, share, total->seconds),
                      "width", html_width(words, share), "what", total->description, "more",
                      "places that are each too small to list"));
        verdict = verdict ? verdict
                          : words_format(words,
                                         "%s of the core time is lost to %s, at many small places.",
                                         words_percent(words, share), total->property);
    }
    const char *account = add_unexplained(page, words);
    if (account && verdict)
        verdict = words_format(words, "%s %s", account, verdict);
    html_set(page, "verdict", verdict ? verdict : warning ? warning : account);
    html_set(page, "warning", verdict ? warning : NULL);
    problems_free(&problems);
}

static void add_opening_figures(json_t *page, struct words *words)
{
    VEC_EACH (figure, words->snapshot->figures) {
        if (figure->step || figure->superseded || isnan(figure->value))
            continue;
        const char *title = figure->title ? figure->title : figure->name,
                   *value = words_percent(words, figure->value);
        if (strcmp(figure->section, SECTION_BREAKDOWN) == 0 && figure->value >= LEAST_PART)
            html_add(page, "breakdown",
                     HTML("name", figure->name, "title", title, "value", value, "width",
                          html_width(words, figure->value)));
        if (strcmp(figure->section, SECTION_EFFICIENCY) == 0)
            html_add(page, "efficiencies",
                     HTML("title", title, "value", value, "group",
                          figure->group && *figure->group == ' ' ? figure->group : NULL));
    }
}

static void add_further_figures(json_t *page, struct words *words)
{
    char *text = NULL;
    size_t size = 0;
    struct page lines = {.out = open_memstream(&text, &size)};
    figures_write(words, &lines, FIGURE_COLUMN, false);
    fclose(lines.out);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;)
        html_add(page, "figures", html_text(line));
    free(text);
}

static void add_remarks(json_t *page, struct words *words)
{
    size_t count = 0;
    VEC_EACH (finding, words->snapshot->findings) {
        if (!finding->observation || count++ >= MOST_OBSERVATIONS)
            continue;
        json_t *row = html_add(page, "observations", place_of(words, finding));
        html_set(row, "property",
                 db_find_hypothesis(words->snapshot, finding->hypothesis)->property);
        html_set(row, "width", html_width(words, finding->severity));
    }
    VEC_EACH (note, words->snapshot->notes)
        html_add(page, "remarks", HTML("label", "Note:", "text", *note));
    gap_list gaps = summary_gaps(words);
    VEC_EACH (gap, gaps)
        html_add(page, "remarks",
                 HTML("label", gap->label, "text",
                      words_format(words, "%s: %s", gap->properties, gap->first->not_measured)));
    VEC_FREE(gaps);
}

void html_run(FILE *out, struct db_snapshot *snapshot, const struct db_pictures *pictures,
              const struct report_options *options)
{
    struct words words = {.snapshot = snapshot, .options = options};
    const struct db_run *run = &snapshot->run;
    json_t *page =
        HTML("title", words_format(&words, "Sounder run %" PRId64, run->id), "command",
             words_command(&words, run->command), "size", summary_size(&words), "started",
             words_moment(&words, run->started), "host", run->host, "job", run->job);
    add_problems(page, &words);
    add_opening_figures(page, &words);
    add_remarks(page, &words);
    if (words.lacks_lines && !run->source)
        html_add(page, "remarks",
                 HTML("label", "Note:", "text",
                      "To get lines for all places, build with -g or install the debug symbols."));
    add_further_figures(page, &words);
    html_add_details(page, &words);
    html_add_tree(page, &words);
    html_add_charts(page, &words, pictures);
    html_add_loops(page, &words);
    html_write(out, html_run_page, page);
    arena_free(&words.arena);
}
