#include "report/markup.h"

#include "report/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void markup_xml(FILE *out, const char *text)
{
    char *printable = page_printable(text);
    for (const char *c = printable; *c; c++) {
        bool forbidden = strncmp(c, "\xef\xbf\xbe", 3) == 0 || strncmp(c, "\xef\xbf\xbf", 3) == 0;
        if (strchr("<>&\"", *c))
            fprintf(out, "&#%d;", *c);
        else
            fputc(forbidden ? '?' : *c, out);
        c += forbidden ? 2 : 0;
    }
    free(printable);
}

/* An apostrophe keeps a spreadsheet from taking the text for a formula. */
void markup_csv_text(FILE *out, const char *text)
{
    char *printable = page_printable(text ? text : "");
    char first = printable[strspn(printable, " ")];
    bool quoted = printable[strcspn(printable, "\",;")];
    fprintf(out, ",%s%s", quoted ? "\"" : "", first && strchr("=+-@", first) ? "'" : "");
    for (const char *c = printable; *c; c++)
        fprintf(out, *c == '"' ? "%c\"" : "%c", *c);
    fputs(quoted ? "\"" : "", out);
    free(printable);
}

void markup_csv_number(FILE *out, double number)
{
    fputc(',', out);
    if (isfinite(number))
        fprintf(out, number == trunc(number) ? "%.0f" : "%.9g", number);
}
