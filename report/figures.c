#include "report/figures.h"

#include "base/hash.h"
#include "base/table.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

enum { MOST_ROWS = 4 }; /* of one group */

/* The figures of one group that are about the same thing. */
struct row {
    VEC(const struct db_figure *) figures;
};

struct group {
    const char *title;
    struct table rows;
};

static bool opens(const struct db_figure *figure)
{
    return strcmp(figure->section, SECTION_EFFICIENCY) == 0 ||
           strcmp(figure->section, SECTION_BREAKDOWN) == 0;
}

/* Whole percents that add up to 100: those that lose most by rounding down are rounded up. */
static double rounded_part(const struct row *row, const struct db_figure *figure)
{
    double spare = 100, ahead = 0, own = fmod(100 * figure->value, 1);
    VEC_EACH (other, row->figures) {
        double rest = fmod(100 * (*other)->value, 1);
        spare -= floor(100 * (*other)->value);
        ahead += rest > own || (rest == own && *other < figure);
    }
    return floor(100 * figure->value) + (ahead < spare);
}

static const char *value_of(struct words *words, const struct db_figure *figure)
{
    if (isnan(figure->value))
        return "unknown";
    if (strcmp(figure->unit, "%") == 0)
        return words_percent(words, figure->value);
    if (strcmp(figure->unit, "s") == 0)
        return words_time(words, figure->value);
    if (*figure->unit == 'B')
        return words_format(words, "%s%s", units_bytes(figure->value).text, figure->unit + 1);
    return arena_strdup(&words->arena, units_number(figure->value).text);
}

static char *subject_of(struct words *words, const struct db_figure *figure)
{
    char *text = NULL;
    if (figure->place)
        xappend(&text, "%s", words_place(words, db_find_place(words->snapshot, figure->place)));
    if (figure->rank >= 0)
        xappend(&text, "%srank" TIE "%d", text ? ", " : "", figure->rank);
    if (figure->step && words->snapshot->run.steps > 1)
        xappend(&text, "%sstep" TIE "%d", text ? ", " : "", figure->step);
    return text;
}

static void write_row(struct words *words, struct page *page, const char *label, int column,
                      const struct row *row)
{
    char *text = subject_of(words, row->figures.items[0]);
    const char *separator = text ? ": " : "";
    VEC_EACH (each, row->figures) {
        const struct db_figure *figure = *each;
        bool part = strcmp(figure->section, SECTION_BREAKDOWN) == 0 && !isnan(figure->value);
        if (part && !rounded_part(row, figure))
            continue;
        const char *value = part ? words_format(words, "%.0f%%", rounded_part(row, figure))
                                 : value_of(words, figure);
        const char *title = figure->title ? figure->title : figure->name;
        xappend(&text, "%s%s", separator,
                page_tied(&words->arena,
                          words_format(words, "%s%s%s", title, *title ? " " : "", value)));
        if (figure->note)
            xappend(&text, " (%s)", figure->note);
        separator = ", ";
    }
    page_row(page, label, column, "%s", text ? text : "");
    free(text);
}

/* The run's own row comes first, and then the others by their first figure. */
static int compare_rows(const void *left, const void *right)
{
    const struct db_figure *a =
        ((const struct row *)((const struct table_entry *)left)->value)->figures.items[0];
    const struct db_figure *b =
        ((const struct row *)((const struct table_entry *)right)->value)->figures.items[0];
    double first = a->step ? fmax(a->value, -1) : INFINITY,
           second = b->step ? fmax(b->value, -1) : INFINITY;
    return first != second ? (first < second) - (first > second) : (a > b) - (a < b);
}

size_t figures_write(struct words *words, struct page *page, int column, bool opening)
{
    struct table groups = {0};
    VEC_EACH (figure, words->snapshot->figures) {
        bool beyond_source = opening && isnan(figure->value) && words->snapshot->run.source;
        bool of_verdict = strcmp(figure->section, SECTION_VERDICT) == 0 ||
                          strcmp(figure->section, SECTION_UNEXPLAINED) == 0;
        if (opens(figure) != opening || beyond_source || of_verdict ||
            (figure->superseded && !words->options->all))
            continue;
        const char *title = figure->group ? figure->group : figure->section;
        struct group *group =
            table_ensure(&groups, hash_text(hash_text(0, figure->section), title), sizeof *group);
        group->title = title;
        uint64_t subject = hash_add(hash_add((uint64_t)figure->step, (uint64_t)figure->place),
                                    (uint64_t)figure->rank);
        struct row *row = table_ensure(&group->rows, subject, sizeof *row);
        VEC_PUSH(row->figures, figure);
    }
    if (groups.entries.count)
        page_gap(page);
    size_t left_out = 0;
    TABLE_EACH (struct group, group, groups) {
        VEC_SORT(group->rows.entries, compare_rows);
        size_t written = 0;
        TABLE_EACH (struct row, row, group->rows) {
            if (written < MOST_ROWS || words->options->all)
                write_row(words, page, written++ ? "" : group->title, column, row);
            else
                left_out++;
            VEC_FREE(row->figures);
        }
        table_free_values(&group->rows);
    }
    table_free_values(&groups);
    return left_out;
}
