/* What the lab has found out about a loop, for `explain`. */
#pragma once

#include "report/words.h"

/* Writes the studies that gave evidence for the snapshot's finding, or are in its function. Returns
 * whether anything was left out. */
bool studies_write(struct words *words, struct page *page);
