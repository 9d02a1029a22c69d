#include "report/page.h"

#include "base/alloc.h"

#include <jansson.h>
#include <string.h>

char *page_utf8(const char *text)
{
    char *copy = xstrdup(text);
    json_t *valid = json_string(text);
    for (char *c = copy; !valid && *c; c++)
        if (*c & 0x80)
            *c = '?';
    json_decref(valid);
    return copy;
}

/* Like page_printable, but keeps the ties. */
static char *without_controls(const char *text)
{
    char *copy = page_utf8(text);
    for (unsigned char *c = (unsigned char *)copy; *c; c++) {
        if (c[0] == 0xc2 && c[1] < 0xa0) /* U+0080 to U+009F */
            c[0] = c[1] = '?';
        else if (*c == '\n' || *c == '\t' || *c == '\r')
            *c = ' ';
        else if ((*c < ' ' && *c != TIE[0]) || *c == 0x7f)
            *c = '?';
    }
    return copy;
}

static char *replace(char *text, char from, char to)
{
    for (char *c = strchr(text, from); c; c = strchr(c + 1, from))
        *c = to;
    return text;
}

char *page_printable(const char *text)
{
    return replace(without_controls(text), TIE[0], ' ');
}

const char *page_tied(struct arena *arena, const char *text)
{
    return replace(arena_strdup(arena, text), ' ', TIE[0]);
}

/* The size in bytes of the first `width` characters. */
static size_t span(const char *text, int width)
{
    size_t size = 0;
    for (; text[size]; size++)
        if ((text[size] & 0xc0) != 0x80 && width-- <= 0)
            break;
    return size;
}

const char *page_cut(struct arena *arena, const char *text, int width)
{
    if (!text[span(text, width)])
        return text;
    return arena_printf(arena, "%.*s...", (int)span(text, width - 3), text);
}

/* The size of the part of the text that goes on a line of that width. */
static size_t first_line(const char *text, int width)
{
    size_t size = span(text, width), end = size;
    if (!text[size])
        return size;
    while (end > 0 && text[end] != ' ')
        end--;
    while (end > 0 && text[end - 1] == ' ')
        end--;
    return end ? end : size;
}

static void write_line(struct page *page, const char *label, int column, const char *text,
                       size_t size)
{
    page->lines++;
    if (!page->out)
        return;
    char *line = xprintf("%-*s%.*s", size ? column : 0, label, (int)size, text);
    fprintf(page->out, "%s\n", replace(line, TIE[0], ' '));
    free(line);
}

void page_row(struct page *page, const char *label, int column, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *raw = xvprintf(format, arguments);
    va_end(arguments);
    char *text = without_controls(raw), *head = without_controls(label);
    if (*head && strlen(head) >= (size_t)column) {
        write_line(page, head, 0, "", 0);
        *head = '\0';
    }
    const char *rest = text;
    while (*rest || *head) {
        size_t size = first_line(rest, PAGE_WIDTH - column);
        write_line(page, head, column, rest, size);
        *head = '\0';
        rest += size;
        rest += strspn(rest, " ");
    }
    free(head);
    free(text);
    free(raw);
}

void page_gap(struct page *page)
{
    if (page->lines)
        write_line(page, "", 0, "", 0);
}
