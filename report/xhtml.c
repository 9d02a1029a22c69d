/* The statistics as a page. */
#include "base/embed.h"
#include "report/markup.h"
#include "report/sheets.h"

#include <inttypes.h>
#include <string.h>

EMBED(report_statistics_page, "report/statistics.xhtml");

static void write_element(FILE *out, const char *tag, const char *text)
{
    fprintf(out, "<%s>", tag);
    markup_xml(out, text);
    fprintf(out, "</%s>", tag);
}

static void write_sheet(FILE *out, const struct sheet *sheet)
{
    write_element(out, "h2", sheet->title);
    if (!sheet->rows.count) {
        write_element(out, "p", sheet->empty);
        return;
    }
    fputs("\n<table>\n<tr>", out);
    for (size_t i = 0; i <= SHEET_COLUMNS; i++)
        write_element(out, "th", i < SHEET_COLUMNS ? sheet->heads[i] : "");
    VEC_EACH (row, sheet->rows) {
        fputs("</tr>\n<tr>", out);
        for (size_t i = 0; i < SHEET_COLUMNS; i++)
            write_element(out, "td", row->cells[i]);
        fprintf(out, "<td><meter value=\"%.3f\"></meter></td>", row->weight);
    }
    fputs("</tr>\n</table>\n", out);
}

void statistics_xhtml(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    static const char marker[] = "<!-- tables -->";
    const char *middle = strstr(report_statistics_page, marker);
    struct words words = {.snapshot = snapshot, .options = options};
    struct sheet sheets[SHEETS];
    sheets_fill(&words, sheets, true);
    fprintf(out, "%.*s", (int)(middle - report_statistics_page), report_statistics_page);
    write_element(out, "h1",
                  words_format(&words, "Sounder run %" PRId64 ": %s", snapshot->run.id,
                               words_command(&words, snapshot->run.command)));
    for (size_t i = 0; i < SHEETS; i++)
        write_sheet(out, &sheets[i]);
    fputs(middle + strlen(marker), out);
    sheets_free(sheets);
    arena_free(&words.arena);
}
