/* The studies of loops: variants, simulated accesses, the cache picture and the code. */
#include "report/html/html.h"

#include "report/studies.h"

#include <inttypes.h>
#include <math.h>

#define append json_array_append_new

enum { MOST_PICTURES = 6 };
static const double NOTABLE = 0.001; /* misses in an iteration */

static void add_variants(json_t *loop, struct words *words, const struct db_study *study)
{
    double longest = 1;
    VEC_EACH (variant, study->variants)
        longest = fmax(longest, variant->ratio);
    VEC_EACH (variant, study->variants) {
        const double *events = variant->events;
        html_add(
            loop, "variants",
            HTML("name", variant->name, "failure", variant->failure, "ratio",
                 variant->failure ? NULL : words_format(words, "%.2f", variant->ratio), "width",
                 html_width(words, variant->ratio / longest), "events",
                 isnan(events[0] + events[1] + events[2])
                     ? NULL
                     : words_format(words, "%.3g instructions, %.2g cache and %.2g branch misses",
                                    events[0], events[1], events[2])));
    }
}

static void add_accesses(json_t *loop, struct words *words, const struct db_study *study)
{
    VEC_EACH (access, study->accesses) {
        const double *each = access->outcomes;
        if (each[1] + each[2] + each[3] + (access->level > 1 ? each[0] : 0) < NOTABLE)
            continue;
        json_t *row =
            html_add(loop, "accesses",
                     HTML("line", access->line ? html_id(words, access->line) : "-", "variable",
                          access->variable, "level", html_id(words, access->level), "stride",
                          studies_bytes(words, access->stride), "reuse",
                          studies_bytes(words, access->reuse)));
        for (size_t i = 0; i < COUNT_OF(access->outcomes); i++)
            html_add(row, "outcomes", html_text(words_format(words, "%.0f", 1000 * each[i])));
    }
}

static void add_code(json_t *loop, struct words *words, const struct db_study *study)
{
    VEC_EACH (code, study->code) {
        bool begins = code == study->code.items || code[-1].line != code->line;
        html_add(loop, "code",
                 HTML("line", begins ? html_id(words, code->line) : NULL, "source", code->source,
                      "outer", code->inner ? NULL : "outer", "share",
                      code->share > 0 ? words_percent(words, code->share) : NULL, "offset",
                      words_format(words, "%" PRIx64, code->offset), "instruction",
                      code->instruction, "note", code->note));
    }
}

/* Each access is its row, its outcome, its instruction, and its address. */
static json_t *pattern_of(struct words *words, const struct db_study *study)
{
    size_t distinct = 0, *rows = studies_rows(&study->pattern, &distinct);
    json_t *accesses = json_array(), *origins = json_pack("[[is]]", 0, "unknown data");
    for (size_t i = 0; i < db_pattern_length(&study->pattern); i++) {
        struct db_touch touch = db_pattern_at(&study->pattern, i);
        append(accesses, json_pack("[IiiI]", (json_int_t)rows[i], (int)touch.outcome,
                                   touch.code <= study->code.count ? (int)touch.code : 0,
                                   (json_int_t)touch.address));
    }
    free(rows);
    VEC_EACH (code, study->code)
        append(origins,
               json_pack("[ioo*]", code->line, html_text(code->variable ? code->variable : ""),
                         html_text(words->options->no_source ? NULL : code->source)));
    return json_pack("{sIsoso}", "rows", (json_int_t)distinct, "accesses", accesses, "origins",
                     origins);
}

void html_add_loops(json_t *page, struct words *words)
{
    VEC_EACH (study, words->snapshot->studies) {
        json_t *loop =
            html_add(page, "loops",
                     HTML("id", html_id(words, study->experiment), "name", study->name, "seconds",
                          words_time(words, study->seconds), "iteration",
                          words_format(words, "%.3g ns", 1e9 * study->iteration_seconds), "noise",
                          words_percent(words, study->noise), "burst",
                          words_format(words, "%.0f", study->burst), "caches", study->caches));
        add_variants(loop, words, study);
        add_accesses(loop, words, study);
        if (!words->options->no_source)
            add_code(loop, words, study);
        if (study->pattern.size && study - words->snapshot->studies.items < MOST_PICTURES)
            html_chart(loop, pattern_of(words, study));
    }
}
