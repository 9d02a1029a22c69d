#include "report/studies.h"

#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NAME_WIDTH = 34, MOST_INSTRUCTIONS = 120, MOST_ACCESSES = 16 };
static const double NOTABLE = 0.001; /* misses in an iteration */

static void write_variants(struct words *words, struct page *page, const struct db_study *study)
{
    page_gap(page);
    page_line(page,
              "Variants of the loop in %s: their time over the original's %.3g" TIE
              "ns an iteration, whose own timings differ by %s",
              study->name, 1e9 * study->iteration_seconds, words_percent(words, study->noise));
    VEC_EACH (variant, study->variants) {
        const double *events = variant->events;
        const char *label =
            words_format(words, "  %s", page_cut(&words->arena, variant->name, NAME_WIDTH));
        if (variant->failure)
            page_row(page, label, NAME_WIDTH + 4, "no result: %s", variant->failure);
        else if (isnan(events[0] + events[1] + events[2]))
            page_row(page, label, NAME_WIDTH + 4, "%.2f", variant->ratio);
        else
            page_row(page, label, NAME_WIDTH + 4,
                     "%.2f; %.3g instructions, %.2g cache and %.2g branch misses", variant->ratio,
                     events[0], events[1], events[2]);
    }
}

const char *studies_bytes(struct words *words, double bytes)
{
    return isnan(bytes)
               ? "-"
               : words_format(words, "%s%s", bytes < 0 ? "-" : "", units_bytes(fabs(bytes)).text);
}

static void write_fixed(struct words *words, struct page *page, const char *text)
{
    page_line(page, "%s", page_tied(&words->arena, page_cut(&words->arena, text, PAGE_WIDTH)));
}

static bool write_accesses(struct words *words, struct page *page, const struct db_study *study)
{
    if (!study->accesses.count)
        return false;
    page_gap(page);
    page_line(page, "Accesses in 1000 iterations, simulated for a burst of %.0f with the caches %s",
              study->burst, study->caches);
    write_fixed(words, page,
                words_format(words, "  %5s %-30s %5s %6s %6s %8s %8s %9s %9s", "line", "variable",
                             "level", "hits", "cold", "capacity", "conflict", "stride", "reuse"));
    size_t shown = 0;
    VEC_EACH (access, study->accesses) {
        const double *each = access->outcomes;
        bool notable = each[1] + each[2] + each[3] + (access->level > 1 ? each[0] : 0) >= NOTABLE ||
                       study->accesses.count <= MOST_ACCESSES / 2;
        if (!words->options->all && (!notable || shown >= MOST_ACCESSES))
            continue;
        shown++;
        write_fixed(words, page,
                    words_format(words, "  %5d %-30s %5d %6.0f %6.0f %8.0f %8.0f %9s %9s",
                                 access->line, page_cut(&words->arena, access->variable, 30),
                                 access->level, 1000 * each[0], 1000 * each[1], 1000 * each[2],
                                 1000 * each[3], studies_bytes(words, access->stride),
                                 studies_bytes(words, access->reuse)));
    }
    return shown < study->accesses.count;
}

static bool write_code(struct words *words, struct page *page, const struct db_study *study)
{
    page_gap(page);
    page_line(page, "Its code, with the share of the samples; a sample often falls on the "
                    "instruction after a slow one");
    size_t shown = 0;
    int line = 0;
    VEC_EACH (code, study->code) {
        if (!words->options->all && (!code->inner || shown >= MOST_INSTRUCTIONS))
            continue;
        shown++;
        if (code->line != line)
            write_fixed(
                words, page,
                words_format(words, "  %d: %s", code->line, code->source ? code->source : ""));
        line = code->line;
        write_fixed(
            words, page,
            words_format(words, "    %4s %6" PRIx64 "  %-*s%s%s",
                         code->share > 0 ? words_format(words, "%.0f%%", 100 * code->share) : "",
                         code->offset, code->note ? 38 : 0, code->instruction,
                         code->note ? " ; " : "", code->note ? code->note : ""));
    }
    return shown < study->code.count;
}

bool studies_concern(const struct db_study *study, const struct db_snapshot *snapshot,
                     const struct db_hypothesis *subject)
{
    const struct db_place *place = db_find_place(snapshot, subject->place);
    bool relevant = false;
    for (size_t i = 0; i < subject->experiments.count; i++)
        relevant |= subject->experiments.items[i] == study->experiment;
    if (place && place->function && place->kind &&
        (strcmp(place->kind, "Function") == 0 || strcmp(place->kind, "Operation") == 0) &&
        study->step == subject->step)
        VEC_EACH (code, study->code)
            relevant |= code->inner && code->function &&
                        strcmp(code->function, place->function) == 0 &&
                        (*place->kind == 'F' || code->line == place->line);
    return relevant;
}

bool studies_write(struct words *words, struct page *page)
{
    bool cut = false;
    VEC_EACH (study, words->snapshot->studies) {
        if (!studies_concern(study, words->snapshot, words->snapshot->subject))
            continue;
        write_variants(words, page, study);
        cut |= write_accesses(words, page, study);
        cut |= write_code(words, page, study);
    }
    return cut;
}

size_t *studies_rows(const struct bytes *pattern, size_t *distinct)
{
    enum { LINE = 64 };
    size_t count = db_pattern_length(pattern), *rows = xcalloc(count + 1, sizeof *rows);
    uint64_t *lines = xcalloc(count + 1, sizeof *lines);
    for (size_t i = 0; i < count; i++)
        lines[i] = db_pattern_at(pattern, i).address / LINE;
    qsort(lines, count, sizeof *lines, compare_uint64);
    *distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (!i || lines[i] != lines[*distinct - 1])
            lines[(*distinct)++] = lines[i];
    for (size_t i = 0; i < count; i++) {
        uint64_t line = db_pattern_at(pattern, i).address / LINE;
        rows[i] =
            (size_t)((uint64_t *)bsearch(&line, lines, *distinct, sizeof line, compare_uint64) -
                     lines);
    }
    free(lines);
    return rows;
}
