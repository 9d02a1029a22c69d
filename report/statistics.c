/* The statistics as text. */
#include "report/sheets.h"

#include <inttypes.h>
#include <string.h>

static void write_row(FILE *out, const char *const cells[SHEET_COLUMNS],
                      const int widths[SHEET_COLUMNS])
{
    char *name = page_printable(cells[0]);
    size_t count = SHEET_COLUMNS - !*cells[SHEET_COLUMNS - 1];
    fprintf(out, "  %-*s", widths[0], name);
    for (size_t i = 1; i < count; i++)
        fprintf(out, "   %*s", widths[i], cells[i]);
    fputc('\n', out);
    free(name);
}

static void write_sheet(FILE *out, const struct sheet *sheet)
{
    int widths[SHEET_COLUMNS];
    for (size_t i = 0; i < SHEET_COLUMNS; i++) {
        size_t width = strlen(sheet->heads[i]);
        VEC_EACH (row, sheet->rows)
            width = strlen(row->cells[i]) > width && strlen(row->cells[i]) < PAGE_WIDTH / 2
                        ? strlen(row->cells[i])
                        : width;
        widths[i] = (int)width;
    }
    fprintf(out, "\n%s\n", sheet->title);
    if (sheet->rows.count)
        write_row(out, sheet->heads, widths);
    else
        fprintf(out, "  %s\n", sheet->empty);
    VEC_EACH (row, sheet->rows)
        write_row(out, row->cells, widths);
    if (sheet->left_out)
        fprintf(out, "  and %zu more, which --all shows\n", sheet->left_out);
}

void statistics_text(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    struct words words = {.snapshot = snapshot, .options = options};
    struct sheet sheets[SHEETS];
    sheets_fill(&words, sheets, options->all);
    page_line(&(struct page){.out = out}, "Sounder run %" PRId64 ": %s", snapshot->run.id,
              words_command(&words, snapshot->run.command));
    for (size_t i = 0; i < SHEETS; i++)
        write_sheet(out, &sheets[i]);
    sheets_free(sheets);
    arena_free(&words.arena);
}
