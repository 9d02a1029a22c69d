#include "report/words.h"

#include "base/shell.h"
#include "base/units.h"
#include "report/names.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { MOST_RANGES = 4, ADVICE_WIDTH = 240, FILE_WIDTH = 40 };

static const double LOW_CONFIDENCE = 0.8;

/* Moves an allocated text, which may be NULL for the empty one, into the arena. */
static const char *keep(struct words *words, char *text)
{
    const char *copy = arena_strdup(&words->arena, text ? text : "");
    free(text);
    return copy;
}

static const char *cut(struct words *words, const char *text, int width)
{
    return words->options->all ? text : page_cut(&words->arena, text, width);
}

const char *words_time(struct words *words, double seconds)
{
    return isnan(seconds) ? "?" : page_tied(&words->arena, units_time(seconds).text);
}

const char *words_percent(struct words *words, double share)
{
    return isnan(share) ? "?" : arena_strdup(&words->arena, units_percent(share).text);
}

const char *words_cost(struct words *words, double severity, double seconds)
{
    if (isnan(severity))
        return "costs no time";
    if (isnan(seconds))
        return words_format(words, "severity %s", words_percent(words, severity));
    return words_format(words, "%s of core time (%s)", words_percent(words, severity),
                        words_time(words, seconds));
}

const char *words_count(struct words *words, size_t count, const char *noun)
{
    return words_format(words, "%zu" TIE "%s%s", count, noun, count == 1 ? "" : "s");
}

static int compare_numbers(const void *left, const void *right)
{
    int a = *(const int *)left, b = *(const int *)right;
    return (a > b) - (a < b);
}

/* Sorts a copy, drops the repeats and stores how many are left. */
static const int *distinct(struct words *words, struct db_numbers numbers, size_t *count)
{
    int *items = arena_copy(&words->arena, numbers.items, numbers.count * sizeof *items);
    qsort(items, numbers.count, sizeof *items, compare_numbers);
    *count = 0;
    for (size_t i = 0; i < numbers.count; i++)
        if (i == 0 || items[i] != items[*count - 1])
            items[(*count)++] = items[i];
    return items;
}

const char *words_numbers(struct words *words, const char *noun, struct db_numbers numbers)
{
    size_t count = 0, i = 0;
    const int *items = distinct(words, numbers, &count);
    char *text = count ? xprintf("%s%s" TIE, noun, count == 1 ? "" : "s") : NULL;
    for (int ranges = 0; i < count && (ranges < MOST_RANGES || words->options->all); ranges++) {
        size_t first = i++;
        while (i < count && items[i] - 1 == items[i - 1])
            i++;
        xappend(&text, "%s%d", first ? ", " : "", items[first]);
        if (i - first > 1)
            xappend(&text, "-%d", items[i - 1]);
    }
    if (i < count)
        xappend(&text, " and %zu" TIE "more", count - i);
    return keep(words, text);
}

const char *words_function(struct words *words, const struct db_place *place)
{
    if (place->function)
        return words->options->all ? place->function
                                   : names_shorten(&words->arena, place->function);
    if (!place->object)
        return "unknown code";
    if (!place->offset)
        return cut(words, names_last_part(place->object), FILE_WIDTH);
    return words_format(words, "%s+0x%" PRIx64,
                        cut(words, names_last_part(place->object), FILE_WIDTH), place->offset);
}

const char *words_place(struct words *words, const struct db_place *place)
{
    if (!place)
        return "the whole program";
    if (place->label)
        return cut(words, place->label, PAGE_WIDTH / 2);
    if (place->call && !place->function && !place->object)
        return place->call;
    char *text = place->call ? xprintf("%s in ", place->call) : NULL;
    xappend(&text, "%s", words_function(words, place));
    if (place->path && place->line)
        xappend(&text, " (%s:%d)", cut(words, names_last_part(place->path), FILE_WIDTH),
                place->line);
    else if (place->object || place->function)
        words->lacks_lines = true;
    return keep(words, text);
}

const char *words_where(struct words *words, const struct db_finding *finding)
{
    struct db_snapshot *snapshot = words->snapshot;
    const struct db_hypothesis *hypothesis = db_find_hypothesis(snapshot, finding->hypothesis);
    char *text = xstrdup(words_place(words, db_find_place(snapshot, hypothesis->place)));
    if (finding->ranks.count && snapshot->run.ranks > 1)
        xappend(&text, ", %s", words_numbers(words, "rank", finding->ranks));
    if (snapshot->run.steps > 1 && hypothesis->step)
        xappend(&text, ", step" TIE "%d", hypothesis->step);
    return keep(words, text);
}

const char *words_ways(struct words *words, const struct db_finding *finding)
{
    char *text = NULL;
    bool lacked = words->lacks_lines;
    for (size_t i = 0; i < finding->path_count; i++) {
        const struct db_place *place = db_find_place(words->snapshot, finding->paths[i].place);
        if (!place || !place->function)
            continue;
        xappend(&text, "%s%s", text ? "; " : "", words_place(words, place));
        if ((place = db_find_place(words->snapshot, place->parent)) && place->function &&
            (finding->path_count == 1 || words->options->all))
            xappend(&text, " from %s", words_place(words, place));
        if (finding->path_count > 1)
            xappend(&text, TIE "%s", words_percent(words, finding->paths[i].share));
    }
    words->lacks_lines = lacked;
    return text ? keep(words, text) : NULL;
}

const char *words_library(struct words *words, const struct db_finding *finding)
{
    if (!finding->library)
        return "";
    return words_format(words, "; %s" TIE "in" TIE "%s",
                        words_percent(words, finding->library_share),
                        cut(words, finding->library, FILE_WIDTH));
}

static size_t count_distinct(struct words *words, struct db_numbers numbers)
{
    size_t count = 0;
    distinct(words, numbers, &count);
    return count;
}

/* Whether one rank waited for one other. Else the seconds are a sum over ranks, and not how much
 * longer the cause takes on any one. */
static bool one_on_one(struct words *words, const struct db_finding *finding)
{
    return count_distinct(words, finding->ranks) == 1 &&
           count_distinct(words, finding->cause_ranks) == 1;
}

static char *culprit(struct words *words, const struct db_finding *finding,
                     const struct db_place *cause)
{
    bool timed = finding->cause_seconds > 0, direct = timed && one_on_one(words, finding);
    const char *seconds = words_time(words, finding->cause_seconds);
    char *text = xprintf("%s %s", words_place(words, cause),
                         finding->cause_blocked ? "sleeps or blocks" : "takes");
    if (direct)
        xappend(&text, " %s", seconds);
    xappend(&text, " longer");
    if (words->snapshot->run.ranks == 1 && words->snapshot->run.threads > 1)
        xappend(&text, " on some threads");
    else if (finding->cause_ranks.count)
        xappend(&text, " on %s", words_numbers(words, "rank", finding->cause_ranks));
    if (timed && !direct)
        xappend(&text, ", which explains %s", seconds);
    const struct db_place *caller = db_find_place(words->snapshot, cause->parent);
    if (caller && caller->function) {
        bool lacked = words->lacks_lines; /* a caller without a line is no reason to rebuild */
        xappend(&text, "; called from %s", words_place(words, caller));
        words->lacks_lines = lacked;
    }
    return text;
}

const char *words_cause(struct words *words, const struct db_finding *finding)
{
    const struct db_place *cause = db_find_place(words->snapshot, finding->cause);
    if (!cause && !finding->cause_ranks.count)
        return NULL;
    char *text = cause ? culprit(words, finding, cause)
                       : xprintf("the delay comes from %s, but no one function explains it",
                                 words_numbers(words, "rank", finding->cause_ranks));
    if (finding->cause_indirect)
        xappend(&text, "; the wait is passed on through other ranks");
    return keep(words, text);
}

const char *words_advice(struct words *words, const struct db_finding *finding)
{
    const char *advice = finding->advice;
    if (!advice || !*advice)
        return NULL;
    const struct db_place *cause = db_find_place(words->snapshot, finding->cause);
    const char *name = cause && cause->function ? strstr(advice, cause->function) : NULL;
    if (name)
        advice = words_format(words, "%.*s%s%s", (int)(name - advice), advice,
                              words_function(words, cause), name + strlen(cause->function));
    return cut(words, advice, ADVICE_WIDTH);
}

const char *words_settings(struct words *words, const struct db_finding *finding)
{
    json_t *settings = finding->tune ? json_loads(finding->tune, 0, NULL) : NULL;
    char *text = NULL;
    for (size_t i = 0; i < json_array_size(settings); i++) {
        const json_t *setting = json_array_get(settings, i),
                     *values = json_object_get(setting, "values");
        xappend(&text, "%s%s", i ? "; " : "", json_string_value(json_object_get(setting, "env")));
        for (size_t k = 0; k < json_array_size(values); k++)
            xappend(&text, "%s%s", k ? " or " : "=", json_string_value(json_array_get(values, k)));
    }
    json_decref(settings);
    return text ? keep(words, text) : NULL;
}

const char *words_gain(struct words *words, double severity)
{
    if (!(severity >= 0.005 && severity < 0.995))
        return NULL;
    double gain = 1 / (1 - severity);
    int decimals = (gain < 1.2) + (gain < 9.95);
    return page_tied(&words->arena, words_format(words, "up to %.*fx faster", decimals, gain));
}

const char *words_command(struct words *words, const char *const *command)
{
    return shell_command(&words->arena, command);
}

void words_write_hints(struct words *words, struct page *page, bool commands)
{
    const char *source = words->snapshot ? words->snapshot->run.source : NULL;
    if (words->lacks_lines && (!source || strcmp(source, "perf") == 0))
        page_line(page, "To get lines for all places, build with -g or install the debug symbols.");
    if (commands && words->options->db)
        page_line(page, "Add --db" TIE "%s to the sounder commands above.",
                  words_command(words, (const char *const[]){words->options->db, NULL}));
}

const char *words_moment(struct words *words, double seconds)
{
    char buffer[64];
    struct tm parts;
    if (!(fabs(seconds) < 1e15) || !localtime_r(&(time_t){(time_t)seconds}, &parts) ||
        !strftime(buffer, sizeof buffer, "%F %R", &parts))
        return "?";
    return arena_strdup(&words->arena, buffer);
}

const char *words_doubt(struct words *words, const struct db_finding *finding)
{
    if (!(finding->confidence < LOW_CONFIDENCE))
        return "";
    return words_format(words, "; low confidence" TIE "(%s)",
                        words_percent(words, finding->confidence));
}
