/* The page of two runs side by side. */
#include "report/html/html.h"

#include "base/embed.h"
#include "report/comparison.h"
#include "report/summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

EMBED(html_comparison_page, "report/html/comparison.html");

enum { MOST_ROWS = 20 };
static const double NOTABLE = 0.005; /* of core time */

static void add_pair(json_t *table, struct words *words, const char *name, double before,
                     double after, double longest)
{
    html_add(table, "rows",
             HTML("name", name, "before", words_time(words, before), "after",
                  words_time(words, after), "before_width", html_width(words, before / longest),
                  "after_width", html_width(words, after / longest), "change",
                  words_format(words, "%s%s", after < before ? "\u2212" : "+",
                               words_time(words, fabs(after - before)))));
}

static void add_tables(json_t *page, struct words *words, const struct db_comparison *comparison)
{
    double longest = 0,
           whole = fmax(comparison->before->run.core_seconds, comparison->after->run.core_seconds);
    VEC_EACH (growth, comparison->growths)
        longest = fmax(longest, fmax(growth->before, growth->after));
    json_t *table =
        html_add(page, "tables",
                 HTML("heading", "Core time by function and call, the largest change first"));
    for (size_t i = 0; i < comparison->growths.count && i < MOST_ROWS; i++) {
        const struct db_growth *growth = &comparison->growths.items[i];
        add_pair(table, words,
                 words_place(
                     words, &(struct db_place){.call = growth->call, .function = growth->function}),
                 growth->before, growth->after, longest);
    }
    table = html_add(page, "tables", HTML("heading", "Core time lost, by problem"));
    VEC_EACH (after, comparison->after->totals)
        VEC_EACH (before, comparison->before->totals)
            if (!after->observation && strcmp(before->property, after->property) == 0 &&
                isfinite(before->seconds + after->seconds) &&
                fmax(before->seconds, after->seconds) > NOTABLE * whole)
                add_pair(table, words, after->property, before->seconds, after->seconds, whole);
}

void html_comparison(FILE *out, const struct db_comparison *comparison)
{
    struct words words = {.options = &(struct report_options){0}};
    struct db_snapshot *const runs[] = {comparison->before, comparison->after};
    json_t *page = HTML("title",
                        words_format(&words, "Sounder runs %" PRId64 " and %" PRId64,
                                     runs[0]->run.id, runs[1]->run.id),
                        "verdict", comparison_verdict(comparison, &words.arena));
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        words.snapshot = runs[i];
        html_add(page, "runs",
                 HTML("side", i ? "after" : "before", "id", html_id(&words, runs[i]->run.id),
                      "size", summary_size(&words), "started",
                      words_moment(&words, runs[i]->run.started), "command",
                      words_command(&words, runs[i]->run.command)));
    }
    words.snapshot = comparison->verdict;
    VEC_EACH (finding, comparison->verdict->findings)
        html_add(page, "problems",
                 HTML("property", db_find_hypothesis(words.snapshot, finding->hypothesis)->property,
                      "cost", words_cost(&words, finding->severity, finding->seconds), "width",
                      html_width(&words, finding->severity), "where", words_where(&words, finding),
                      "advice", words_advice(&words, finding)));
    VEC_EACH (change, comparison->changes)
        html_add(page, "changes",
                 HTML("what", change->what, "before", change->before, "after", change->after));
    add_tables(page, &words, comparison);
    html_write(out, html_comparison_page, page);
    arena_free(&words.arena);
}
