#include "report/live.h"

#include "base/units.h"
#include "report/account.h"
#include "report/problems.h"
#include "report/summary.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_EVENTS = 3, CELL = 12 };

static struct live_line line_of(struct words *words, int style, const char *text)
{
    char *printable = page_printable(text);
    struct live_line line = {arena_strdup(&words->snapshot->arena, printable), style};
    free(printable);
    return line;
}

static void show_verdict(struct words *words, struct live_line *lines)
{
    struct account account = account_of(words->snapshot);
    const char *warning = summary_warning(words);
    lines[0] = line_of(
        words, LIVE_PLAIN,
        words_format(words, "      %s", warning ? warning : account_sentence(words, &account)));
    for (size_t i = 0; account.large && i < account.places.count && i + 1 < LIVE_FINDINGS; i++)
        lines[i + 1] = line_of(words, LIVE_PLAIN,
                               words_format(words, "%5s %s",
                                            words_percent(words, account.places.items[i]->value),
                                            account_place(words, account.places.items[i])));
    VEC_FREE(account.places);
}

static void show_findings(struct words *words, struct live_line *lines)
{
    struct problems problems = problems_collect(words->snapshot);
    for (size_t i = 0; i < problems.list.count && i < LIVE_FINDINGS; i++) {
        const struct part *lead = problems.list.items[i].parts.items;
        const char *cause = words_cause(words, &lead->sum);
        lines[i] =
            line_of(words, LIVE_PROBLEM,
                    words_format(words, "%5s %s  %s%s%s", words_percent(words, lead->sum.severity),
                                 lead->property, words_where(words, lead->findings.items[0]),
                                 cause ? "; " : "", cause ? cause : ""));
    }
    if (!problems.list.count)
        show_verdict(words, lines);
    problems_free(&problems);
}

static bool is_chosen(const struct db_snapshot *snapshot, const char *event)
{
    VEC_EACH (figure, snapshot->figures)
        if (strcmp(figure->section, "events") == 0 && strcmp(figure->name, event) == 0)
            return true;
    return false;
}

static const char *cell_of(struct words *words, const struct db_pictures *latest, const char *event,
                           int place)
{
    VEC_EACH (reading, latest->readings)
        if (reading->place == place && strcmp(reading->event, event) == 0)
            return words_format(words, strcmp(event, READING_TIME) == 0 ? "%.2f s" : "%.0f",
                                reading->value);
    return "";
}

/* The events of --events come first, and the first event chooses the lines. */
static void show_readings(struct words *words, const struct db_pictures *latest,
                          struct live_line *lines)
{
    const char *events[MOST_EVENTS], *labels = "";
    size_t count = 0, row = 1;
    for (int chosen = 1; chosen >= 0; chosen--)
        VEC_EACH (reading, latest->readings)
            if (!reading->place && count < MOST_EVENTS &&
                is_chosen(words->snapshot, reading->event) == chosen)
                events[count++] = reading->event;
    for (size_t i = 0; i < count; i++)
        labels =
            words_format(words, "%s%*s ", labels, CELL, page_cut(&words->arena, events[i], CELL));
    if (count)
        lines[0] = line_of(words, LIVE_LABELS, words_format(words, "%s line", labels));
    VEC_EACH (reading, latest->readings) {
        if (!count || !reading->place || row > LIVE_PLACES ||
            strcmp(reading->event, events[0]) != 0)
            continue;
        const char *cells = "";
        for (size_t i = 0; i < count; i++)
            cells = words_format(words, "%s%*s ", cells, CELL,
                                 cell_of(words, latest, events[i], reading->place));
        lines[row++] = line_of(
            words, LIVE_PLAIN,
            words_format(words, "%s %s", cells,
                         words_place(words, db_find_place(words->snapshot, reading->place))));
    }
}

void report_live(struct live_line lines[LIVE_LINES], struct db_snapshot *snapshot,
                 const struct db_pictures *latest, const char *purpose, const char *reason)
{
    struct words words = {.snapshot = snapshot, .options = &(struct report_options){0}};
    memset(lines, 0, LIVE_LINES * sizeof *lines);
    lines[0] =
        line_of(&words, LIVE_HEADING,
                words_format(&words, "-- Sounder run %" PRId64 ", %s -- experiment: %s%s%s",
                             snapshot->run.id, words_time(&words, snapshot->run.wall_seconds),
                             purpose ? purpose : "census", purpose && reason ? ". " : "",
                             purpose && reason ? reason : ""));
    show_findings(&words, lines + 1);
    show_readings(&words, latest, lines + 1 + LIVE_FINDINGS);
    arena_free(&words.arena);
}
