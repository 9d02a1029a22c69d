/* The figures of a run as lines of text. */
#pragma once

#include "report/words.h"

/* The sections that open a report, and that the JSON also has as objects of their own. */
#define SECTION_EFFICIENCY "efficiency"
#define SECTION_BREAKDOWN "breakdown"
#define SECTION_SCALING "scaling"

/* Writes the opening sections, or else all others. Returns how many lines it has left out. */
size_t figures_write(struct words *words, struct page *page, int column, bool opening);
