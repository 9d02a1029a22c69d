#include "report/report.h"

#include "report/account.h"
#include "report/figures.h"
#include "report/problems.h"
#include "report/summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* What fits a screen. A problem other than the first must end within PROBLEM_LINES. */
enum {
    PROBLEM_LINES = 25,
    MOST_PLACES = 3,
    MOST_PARTS = 3,
    MOST_REFINEMENTS = 2,
    MOST_OBSERVATIONS = 4,
    MOST_UNEXPLAINED = 3,
    MOST_NOTES = 3,
    MOST_REASONS = 2,
    NOTE_WIDTH = 380,
    NARROW_COLUMN = 13,
    WIDE_COLUMN = 22,
};

struct text {
    struct words words;
    struct page page;
    int column;             /* at which the rows' texts start */
    bool suggests_commands; /* that need the database */
    struct {
        size_t problems, places, diagnoses, observations, figures, notes, unmeasured;
    } left_out;
};

#define ROW(text, label, ...) page_row(&(text)->page, label, (text)->column, __VA_ARGS__)

/* How many of `count` things to show; the rest is added to *left_out. */
static size_t shown(const struct text *text, size_t count, size_t most, size_t *left_out)
{
    if (text->words.options->all || count <= most)
        return count;
    *left_out += count - most;
    return most;
}

static const char *cut(struct text *text, const char *words, int width)
{
    return text->words.options->all ? words : page_cut(&text->words.arena, words, width);
}

static void write_heading(struct text *text)
{
    struct words *words = &text->words;
    const struct db_run *run = &words->snapshot->run;
    const char *title = words_format(words, "Sounder run %" PRId64 ": %s", run->id,
                                     words_command(words, run->command));
    page_line(&text->page, "%s", cut(text, title, PAGE_WIDTH));
    page_line(&text->page, "%s", summary_size(words));
}

static const char *explain_command(struct text *text, const struct db_finding *finding)
{
    if (text->words.options->unstored)
        return "(not" TIE "stored)";
    text->suggests_commands = true;
    return words_format(&text->words, "(sounder" TIE "explain" TIE "%" PRId64 ")", finding->id);
}

/* The command for a finding in a minor row, where only the uncut text has room for it. */
static const char *minor_command(struct text *text, const struct db_finding *finding)
{
    if (!text->words.options->all)
        return "";
    return words_format(&text->words, "   %s", explain_command(text, finding));
}

/* "LateSender 12% (700 ms)" */
static const char *brief_cost(struct words *words, const struct part *part)
{
    const char *share = words_percent(words, part->sum.severity);
    if (isnan(part->sum.severity))
        return part->property;
    if (isnan(part->sum.seconds))
        return words_format(words, "%s %s", part->property, share);
    return words_format(words, "%s %s (%s)", part->property, share,
                        words_time(words, part->sum.seconds));
}

/* Where a part's worst finding is, and at how many places more. */
static const char *brief_where(struct words *words, const struct part *part)
{
    const char *first = words_where(words, part->findings.items[0]);
    if (part->findings.count == 1)
        return first;
    return words_format(words, "%s, and %s", first,
                        words_count(words, part->findings.count - 1, "more place"));
}

static void write_refinements(struct text *text, const struct part *part)
{
    struct words *words = &text->words;
    size_t count =
        shown(text, part->refinements.count, MOST_REFINEMENTS, &text->left_out.diagnoses);
    for (size_t i = 0; i < count; i++) {
        const struct part *refinement = &part->refinements.items[i];
        const char *advice = words_advice(words, &refinement->sum);
        char *line = xstrdup(brief_cost(words, refinement));
        if (part->findings.count > 1)
            xappend(&line, " at %s", brief_where(words, refinement));
        if (advice)
            xappend(&line, ": %s", advice);
        ROW(text, "  of which", "%s%s   %s", line, words_doubt(words, &refinement->sum),
            explain_command(text, &refinement->sum));
        free(line);
    }
}

static void write_places(struct text *text, const struct part *part)
{
    struct words *words = &text->words;
    size_t count = shown(text, part->findings.count, MOST_PLACES, &text->left_out.places);
    for (size_t i = 0; i < count; i++) {
        const struct db_finding *finding = part->findings.items[i];
        const char *label = words_format(words, "%-*s%4s", text->column, i ? "" : "  at",
                                         words_percent(words, finding->severity));
        page_row(&text->page, label, text->column + 6, "%s%s", words_where(words, finding),
                 minor_command(text, finding));
    }
}

static void write_advice(struct text *text, const struct problem *problem)
{
    struct words *words = &text->words;
    const struct part *lead = problem->parts.items;
    const char *advice = words_advice(words, &lead->sum);
    const char *gain = isnan(lead->sum.seconds) ? NULL : words_gain(words, lead->sum.severity);
    if (gain && problem->parts.count > 1)
        gain = words_format(words, "%s from %s alone", gain, lead->property);
    if (advice && gain)
        ROW(text, "  try", "%s: %s", advice, gain);
    else if (advice || gain)
        ROW(text, advice ? "  try" : "  gain", "%s", advice ? advice : gain);
}

static void write_problem(struct text *text, const struct problem *problem)
{
    struct words *words = &text->words;
    const struct part *lead = problem->parts.items;
    bool merged = lead->findings.count > 1;
    page_gap(&text->page);
    ROW(text, lead->property, "%s   %s", words_cost(words, lead->sum.severity, lead->sum.seconds),
        merged ? words_format(words, "at %zu places", lead->findings.count)
               : words_where(words, &lead->sum));
    const char *ways = merged ? NULL : words_ways(words, &lead->sum);
    if (merged)
        write_places(text, lead);
    if (ways)
        ROW(text, "  callers", "%s", ways);
    write_refinements(text, lead);
    size_t count = shown(text, problem->parts.count, MOST_PARTS, &text->left_out.diagnoses);
    for (const struct part *part = lead + 1; part < lead + count; part++) {
        if (words->options->all && part->findings.count > 1) {
            ROW(text, "  also", "%s", brief_cost(words, part));
            write_places(text, part);
        } else {
            ROW(text, "  also", "%s at %s%s%s", brief_cost(words, part), brief_where(words, part),
                words_doubt(words, &part->sum), minor_command(text, &part->sum));
        }
        write_refinements(text, part);
    }
    const char *cause = words_cause(words, &lead->sum);
    if (cause)
        ROW(text, "  cause", "%s", cause);
    write_advice(text, problem);
    const char *experiments = words_numbers(words, "experiment", problem->experiments);
    ROW(text, "  evidence", "%s%s   %s", *experiments ? experiments : "stored",
        words_doubt(words, &lead->sum), explain_command(text, &lead->sum));
}

static bool fits(struct text *text, const struct problem *problem)
{
    struct text trial = {
        .words = {.snapshot = text->words.snapshot, .options = text->words.options},
        .page.lines = text->page.lines,
        .column = text->column,
    };
    write_problem(&trial, problem);
    arena_free(&trial.words.arena);
    return trial.page.lines <= PROBLEM_LINES;
}

static void write_problems(struct text *text, struct problems *problems)
{
    for (size_t i = 0; i < problems->list.count; i++) {
        const struct problem *problem = &problems->list.items[i];
        if (i > 0 && !text->words.options->all && !fits(text, problem)) {
            const struct part *lead = problem->parts.items;
            page_gap(&text->page);
            ROW(text, lead->property, "%s   %s   %s",
                words_cost(&text->words, lead->sum.severity, lead->sum.seconds),
                brief_where(&text->words, lead), explain_command(text, &lead->sum));
            text->left_out.problems = problems->list.count - i - 1;
            return;
        }
        write_problem(text, problem);
    }
}

static void write_scattered(struct text *text)
{
    struct db_snapshot *snapshot = text->words.snapshot;
    size_t count = 0;
    VEC_EACH (total, snapshot->totals) {
        if (!summary_is_scattered(snapshot, total))
            continue;
        if (count++ == 0)
            page_gap(&text->page);
        if (count > MOST_PARTS && !text->words.options->all)
            text->left_out.problems++;
        else
            ROW(text, total->property, "%s   spread over places that are each too small to list",
                words_cost(&text->words, total->seconds / snapshot->run.core_seconds,
                           total->seconds));
    }
}

/* Beside problems, the short text has only the largest place. */
static void write_unexplained(struct text *text, const struct account *account, bool warned)
{
    struct words *words = &text->words;
    bool leads = account->leads, alone = account->kind != VERDICT_PROBLEMS;
    if (!account->large && (!alone || warned))
        return;
    page_gap(&text->page);
    if (!leads && !words->options->all) {
        const struct db_figure *first = account->places.count ? account->places.items[0] : NULL;
        page_row(&text->page, "Not explained:", 15, "%s of core time%s",
                 words_percent(words, account->unexplained),
                 first ? words_format(words, "; %s %s", words_percent(words, first->value),
                                      account_place(words, first))
                       : "");
        return;
    }
    page_line(&text->page, "%s", account_sentence(words, account));
    size_t count = account->large ? shown(text, account->places.count, alone ? MOST_UNEXPLAINED : 1,
                                          &text->left_out.places)
                                  : 0;
    for (size_t i = 0; i < count; i++) {
        const struct db_figure *figure = account->places.items[i];
        bool said = !figure->note;
        for (size_t k = 0; k < i && !said; k++)
            said = account->places.items[k]->note &&
                   strcmp(account->places.items[k]->note, figure->note) == 0;
        page_row(&text->page, words_format(words, "  %4s", words_percent(words, figure->value)), 8,
                 "%s", account_place(words, figure));
        if (!said)
            page_row(&text->page, "", 8, "%s", figure->note);
    }
}

static void write_observations(struct text *text)
{
    struct words *words = &text->words;
    size_t count = 0;
    VEC_EACH (finding, words->snapshot->findings) {
        if (!finding->observation)
            continue;
        if (count++ == 0) {
            page_gap(&text->page);
            page_line(&text->page, "Where the time goes");
        }
        if (count > MOST_OBSERVATIONS && !words->options->all) {
            text->left_out.observations++;
            continue;
        }
        const char *property = db_find_hypothesis(words->snapshot, finding->hypothesis)->property;
        const char *label = words_format(words, "  %-*s %4s", text->column - 3, property,
                                         words_percent(words, finding->severity));
        page_row(&text->page, label, text->column + 6, "%s%s%s%s", words_where(words, finding),
                 words_library(words, finding), words_doubt(words, finding),
                 minor_command(text, finding));
    }
}

/* Names the programs, since findings give only the numbers of their steps. */
static void write_steps(struct text *text)
{
    struct words *words = &text->words;
    if (words->snapshot->steps.count < 2)
        return;
    char *list = NULL;
    VEC_EACH (step, words->snapshot->steps)
        xappend(&list, "%s%d:" TIE "%s (%s, %s)", list ? "; " : "", step->id,
                step->program ? basename(step->program) : "?",
                words_count(words, (size_t)step->ranks, "rank"),
                words_time(words, step->core_seconds));
    page_row(&text->page, "Steps", 6, "%s", cut(text, list, 2 * PAGE_WIDTH - 30));
    free(list);
}

static void write_notes(struct text *text)
{
    struct db_snapshot *snapshot = text->words.snapshot;
    size_t count = shown(text, snapshot->notes.count, MOST_NOTES, &text->left_out.notes);
    for (size_t i = 0; i < count; i++)
        page_row(&text->page, "Note:", 6, "%s", cut(text, snapshot->notes.items[i], NOTE_WIDTH));
}

static void write_unmeasured(struct text *text)
{
    gap_list gaps = summary_gaps(&text->words);
    size_t count = shown(text, gaps.count, MOST_REASONS, &text->left_out.unmeasured);
    for (const struct gap *gap = gaps.items; gap && gap < gaps.items + count; gap++)
        page_row(&text->page, gap->label, (int)strlen(gap->label) + 1, "%s: %s", gap->properties,
                 cut(text, gap->first->not_measured, NOTE_WIDTH));
    VEC_FREE(gaps);
}

static void write_left_out(struct text *text)
{
    const struct {
        size_t count;
        const char *noun;
    } kinds[] = {
        {text->left_out.problems, "smaller problem"},
        {text->left_out.places, "place"},
        {text->left_out.diagnoses, "related finding"},
        {text->left_out.observations, "observation"},
        {text->left_out.figures, "table row"},
        {text->left_out.notes, "note"},
        {text->left_out.unmeasured, "measurement gap"},
    };
    char *list = NULL;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].count)
            xappend(&list, "%s%s", list ? ", " : "",
                    words_count(&text->words, kinds[i].count, kinds[i].noun));
    if (list && text->words.options->unstored) {
        page_row(&text->page, "Left out:", 10, "%s   (add" TIE "--all)", list);
    } else if (list) {
        page_row(&text->page, "Left out:", 10,
                 "%s   (sounder" TIE "report" TIE "%" PRId64 TIE "--all)", list,
                 text->words.snapshot->run.id);
        text->suggests_commands = true;
    }
    free(list);
}

static void write_remarks(struct text *text, bool notes)
{
    if (notes)
        write_notes(text);
    write_unmeasured(text);
    write_left_out(text);
    words_write_hints(&text->words, &text->page, text->suggests_commands);
}

static void write_footer(struct text *text, bool notes)
{
    struct text trial = {.words = text->words,
                         .suggests_commands = text->suggests_commands,
                         .left_out = text->left_out};
    trial.words.arena = (struct arena){0};
    write_remarks(&trial, notes);
    arena_free(&trial.words.arena);
    if (trial.page.lines)
        page_gap(&text->page);
    write_remarks(text, notes);
}

/* The column that leaves room for the names of the properties. */
static int column_for(struct db_snapshot *snapshot)
{
    size_t column = NARROW_COLUMN;
    VEC_EACH (finding, snapshot->findings) {
        const char *property = db_find_hypothesis(snapshot, finding->hypothesis)->property;
        size_t wanted = strlen(property) + (finding->observation ? 3 : 2);
        if (wanted > column && wanted <= WIDE_COLUMN)
            column = wanted;
    }
    return (int)column;
}

void report_text(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    struct problems problems = problems_collect(snapshot);
    struct text text = {.words = {.snapshot = snapshot, .options = options},
                        .page.out = out,
                        .column = column_for(snapshot)};
    const char *warns = summary_warning(&text.words);
    write_heading(&text);
    write_steps(&text);
    if (warns) { /* first, what the figures cannot show */
        page_gap(&text.page);
        page_line(&text.page, "%s", warns);
        write_notes(&text);
    }
    if (summary_is_measured(snapshot))
        text.left_out.figures = figures_write(&text.words, &text.page, text.column, true);
    struct account account = account_of(snapshot);
    if (account.leads)
        write_unexplained(&text, &account, warns);
    write_problems(&text, &problems);
    write_scattered(&text);
    if (!account.leads)
        write_unexplained(&text, &account, warns);
    VEC_FREE(account.places);
    write_observations(&text);
    text.left_out.figures += figures_write(&text.words, &text.page, text.column, false);
    write_footer(&text, !warns);
    arena_free(&text.words.arena);
    problems_free(&problems);
}

void report_findings(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    struct problems problems = problems_collect(snapshot);
    struct text text = {.words = {.snapshot = snapshot, .options = options},
                        .page.out = out,
                        .column = column_for(snapshot)};
    write_heading(&text);
    write_problems(&text, &problems);
    write_observations(&text);
    text.left_out.figures = figures_write(&text.words, &text.page, text.column, false);
    write_left_out(&text);
    arena_free(&text.words.arena);
    problems_free(&problems);
}
