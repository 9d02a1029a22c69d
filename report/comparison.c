#include "report/comparison.h"

#include "report/figures.h"
#include "report/names.h"
#include "report/words.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { COLUMN = 15, MOST_ROWS = 6, COMMAND_WIDTH = 50 };

static const double NOTABLE_SHARE = 0.02; /* of core time, for a problem's change */

static void write_run(struct words *words, struct page *page, const struct db_run *run)
{
    const char *command = words_command(words, run->command);
    page_row(page, words_format(words, "Run %" PRId64, run->id), COLUMN, "%s on %s%s, %s%s: %s",
             words_time(words, run->wall_seconds), words_count(words, (size_t)run->ranks, "rank"),
             run->threads > 1 ? words_format(words, " of %d threads", run->threads) : "",
             words_moment(words, run->started),
             run->state != DB_COMPLETE || run->exit_status > 0 ? ", did not end well"
             : run->blind                                      ? ", partly measured"
                                                               : "",
             words->options->all ? command : page_cut(&words->arena, command, COMMAND_WIDTH));
}

static const char *change_of(struct words *words, double before, double after)
{
    return words_format(words, "%s" TIE "to" TIE "%s", words_time(words, before),
                        words_time(words, after));
}

static void write_findings(struct words *words, struct page *page)
{
    struct db_snapshot *verdict = words->snapshot;
    VEC_EACH (finding, verdict->findings) {
        page_gap(page);
        page_row(page, db_find_hypothesis(verdict, finding->hypothesis)->property, COLUMN,
                 "%s   %s", words_cost(words, finding->severity, finding->seconds),
                 words_where(words, finding));
        if (finding->advice)
            page_row(page, "  try", COLUMN, "%s", words_advice(words, finding));
    }
    size_t kept = 0;
    VEC_EACH (figure, verdict->figures)
        if (strcmp(figure->section, SECTION_SCALING) == 0)
            verdict->figures.items[kept++] = *figure;
    verdict->figures.count = kept;
    figures_write(words, page, COLUMN, false);
}

static void write_growths(struct words *words, struct page *page,
                          const struct db_comparison *comparison)
{
    bool all = words->options->all;
    for (size_t i = 0; i < comparison->growths.count && (all || i < MOST_ROWS); i++) {
        const struct db_growth *growth = &comparison->growths.items[i];
        page_row(page, i ? "" : "Core time", COLUMN, "%s%s%s: %s", growth->call ? growth->call : "",
                 growth->call ? " in " : "",
                 all ? growth->function : names_shorten(&words->arena, growth->function),
                 change_of(words, growth->before, growth->after));
    }
    const char *label = "Problems";
    double notable = NOTABLE_SHARE * comparison->after->run.core_seconds;
    VEC_EACH (after, comparison->after->totals) {
        VEC_EACH (before, comparison->before->totals) {
            if (after->observation || strcmp(before->property, after->property) != 0 ||
                !(fabs(after->seconds - before->seconds) > notable))
                continue;
            page_row(page, label, COLUMN, "%s: %s", after->property,
                     change_of(words, before->seconds, after->seconds));
            label = "";
        }
    }
}

static const char *change_text(const struct db_change *change, struct arena *arena)
{
    return arena_printf(arena, "%s: was %s, is %s", change->what, change->before, change->after);
}

const char *comparison_verdict(const struct db_comparison *comparison, struct arena *arena)
{
    const struct db_run *before = &comparison->before->run, *after = &comparison->after->run;
    return arena_printf(arena, "Run %" PRId64 " takes %.2f times as long%s.", after->id,
                        after->wall_seconds / before->wall_seconds,
                        comparison->verdict->findings.count
                            ? "; one run of each does not show the noise"
                        : comparison->resized ? ", and no region scales poorly"
                        : after->wall_seconds <= before->wall_seconds
                            ? ", and no region has become clearly slower"
                            : ", and no one region is to blame for a slowdown");
}

void report_comparison(FILE *out, const struct db_comparison *comparison,
                       const struct report_options *options)
{
    struct words words = {.snapshot = comparison->verdict, .options = options};
    struct page page = {.out = out};
    const struct db_run *before = &comparison->before->run, *after = &comparison->after->run;
    write_run(&words, &page, before);
    write_run(&words, &page, after);
    page_row(&page, "", COLUMN, "%s", comparison_verdict(comparison, &words.arena));
    write_findings(&words, &page);
    page_gap(&page);
    write_growths(&words, &page, comparison);
    VEC_EACH (change, comparison->changes)
        page_row(&page, change == comparison->changes.items ? "Changed" : "", COLUMN, "%s",
                 change_text(change, &words.arena));
    if (!comparison->changes.count)
        page_row(&page, "Changed", COLUMN,
                 "nothing that is known of the command, binaries, kernel and nodes");
    arena_free(&words.arena);
}

void report_explain_night(struct db_night *night, struct db_comparison *comparison,
                          struct arena *arena)
{
    struct db_snapshot *verdict = comparison->verdict;
    struct words words = {.snapshot = verdict, .options = &(struct report_options){0}};
    const struct db_finding *finding = comparison->resized ? NULL : verdict->findings.items;
    const struct db_place *place =
        finding ? db_find_place(verdict, db_find_hypothesis(verdict, finding->hypothesis)->place)
                : NULL;
    night->function = place ? arena_strdup(arena, place->function) : NULL;
    char *cause = arena_printf(arena, "%s%s%s (sounder compare %" PRId64 " %" PRId64 ")",
                               finding               ? words_place(&words, place)
                               : comparison->resized ? "it has another number of ranks or threads"
                                                     : "no one function or wait stands out",
                               finding && finding->advice ? ": " : "",
                               finding && finding->advice ? finding->advice : "",
                               comparison->before->run.id, comparison->after->run.id);
    for (char *tie = cause; (tie = strchr(tie, *TIE));)
        *tie = ' ';
    night->cause = cause;
    night->changes = "";
    VEC_EACH (change, comparison->changes) {
        char *line = page_printable(change_text(change, &words.arena));
        night->changes = arena_printf(arena, "%s%s\n", night->changes, line);
        free(line);
    }
    arena_free(&words.arena);
}
