/* Lays text out for a terminal: wrapped, and free of control characters. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdio.h>

enum { PAGE_WIDTH = 100 };

/* A space at which no line is broken. */
#define TIE "\x1f"

struct page {
    FILE *out; /* NULL only counts the lines */
    int lines;
};

/* Writes the label, and from `column` on the text, whose further lines start at that column too. */
void page_row(struct page *page, const char *label, int column, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#define page_line(page, ...) page_row(page, "", 0, __VA_ARGS__)

/* An empty line, unless the page is empty. */
void page_gap(struct page *page);

/* The text with TIE for each space. */
const char *page_tied(struct arena *arena, const char *text);

/* At most `width` characters of the text, ending in "..." if there were more. */
const char *page_cut(struct arena *arena, const char *text, int width);

/* A copy that is valid UTF-8: in a text that is not, every byte beyond ASCII becomes '?'. */
char *page_utf8(const char *text);

/* Likewise, and with a space for each line break or tab, and '?' for other control characters. */
char *page_printable(const char *text);
