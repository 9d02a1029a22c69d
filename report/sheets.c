#include "report/sheets.h"

#include "base/units.h"
#include "report/names.h"

#include <math.h>
#include <string.h>

enum { MOST_FUNCTIONS = 20, MOST_RANKS = 8, MOST_PAIRS = 40 };

static const char *count_text(struct words *words, double count)
{
    return isnan(count) ? "" : words_format(words, "%.0f", count);
}

static const char *bytes_text(struct words *words, double bytes)
{
    return arena_strdup(&words->arena, units_bytes(bytes).text);
}

static void add_usage(struct words *words, struct sheet *sheet, const char *name, const char *rank,
                      const struct db_usage *usage)
{
    VEC_PUSH(sheet->rows,
             (struct sheet_row){{name, rank,
                                 arena_strdup(&words->arena, units_time(usage->seconds).text),
                                 count_text(words, usage->calls)},
                                usage->seconds});
}

/* Of many ranks, a short table has the ones with the least and the most time. */
static void add_function(struct words *words, struct sheet *sheet, const struct db_usage *first,
                         size_t count, bool all)
{
    struct db_usage sum = {.calls = 0};
    const struct db_usage *least = first, *most = first;
    for (const struct db_usage *usage = first; usage < first + count; usage++) {
        sum.seconds += usage->seconds;
        sum.calls += usage->calls;
        least = usage->seconds < least->seconds ? usage : least;
        most = usage->seconds > most->seconds ? usage : most;
    }
    const char *name = all ? first->name : names_shorten(&words->arena, first->name);
    if (count > 1)
        add_usage(words, sheet, name, "all", &sum);
    for (const struct db_usage *usage = first; usage < first + count; usage++) {
        if (all || count <= MOST_RANKS || usage == least || usage == most)
            add_usage(words, sheet, count > 1 ? "" : name, words_format(words, "%d", usage->rank),
                      usage);
        else
            sheet->left_out++;
    }
}

static void fill_functions(struct words *words, struct sheet *sheet, bool all)
{
    const struct db_usage *items = words->snapshot->usages.items;
    size_t count = words->snapshot->usages.count, functions = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && items[end].mpi == items[first].mpi &&
               strcmp(items[end].name, items[first].name) == 0)
            end++;
        if (all || functions++ < MOST_FUNCTIONS)
            add_function(words, sheet, items + first, end - first, all);
        else
            sheet->left_out += end - first;
    }
}

static int compare_weights(const void *left, const void *right)
{
    const struct sheet_row *a = left, *b = right;
    int from = strverscmp(a->cells[0], b->cells[0]);
    return a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight)
           : from                 ? from
                                  : strverscmp(a->cells[1], b->cells[1]);
}

static void fill_pairs(struct words *words, struct sheet *sheet, bool all)
{
    VEC_EACH (pair, words->snapshot->messages)
        VEC_PUSH(sheet->rows,
                 (struct sheet_row){{count_text(words, pair->from), count_text(words, pair->to),
                                     count_text(words, (double)pair->count),
                                     bytes_text(words, (double)pair->bytes)},
                                    (double)pair->bytes});
    VEC_SORT(sheet->rows, compare_weights);
    sheet->left_out = all || sheet->rows.count < MOST_PAIRS ? 0 : sheet->rows.count - MOST_PAIRS;
    sheet->rows.count -= sheet->left_out;
}

void sheets_fill(struct words *words, struct sheet sheets[SHEETS], bool all)
{
    const struct db_snapshot *snapshot = words->snapshot;
    sheets[0] =
        (struct sheet){"Time and calls by function and rank, without callees",
                       "No function was seen.", .heads = {"Function", "Rank", "Time", "Calls"}};
    sheets[1] = (struct sheet){"Messages by size",
                               snapshot->messages.count
                                   ? "The version that stored this run did not count sizes."
                                   : "No message was sent.",
                               .heads = {"From", "Below", "Messages", "Volume"}};
    sheets[2] = (struct sheet){"Volume between ranks", "No message was sent.",
                               .heads = {"From", "To", "Messages", "Volume"}};
    fill_functions(words, &sheets[0], all);
    VEC_EACH (size, snapshot->sizes)
        VEC_PUSH(sheets[1].rows,
                 (struct sheet_row){{bytes_text(words, (double)size->least),
                                     bytes_text(words, fmax(2 * (double)size->least, 1)),
                                     count_text(words, (double)size->count),
                                     bytes_text(words, (double)size->bytes)},
                                    (double)size->count});
    fill_pairs(words, &sheets[2], all);
    for (struct sheet *sheet = sheets; sheet < sheets + SHEETS; sheet++) {
        double most = 0;
        VEC_EACH (row, sheet->rows)
            most = fmax(most, row->weight);
        VEC_EACH (row, sheet->rows)
            row->weight = most > 0 ? row->weight / most : 0;
    }
}

void sheets_free(struct sheet sheets[SHEETS])
{
    for (size_t i = 0; i < SHEETS; i++)
        VEC_FREE(sheets[i].rows);
}
