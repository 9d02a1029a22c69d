/* What the lab has found out about a loop, for `explain`. */
#pragma once

#include "report/words.h"

/* Writes the studies that gave evidence for the snapshot's finding, or are in its function. Returns
 * whether anything was left out. */
bool studies_write(struct words *words, struct page *page);

/* For each access, the position of its cache line among all that the pattern touches, in the order
 * of their addresses. The caller frees it. */
size_t *studies_rows(const struct bytes *pattern, size_t *distinct);

bool studies_concern(const struct db_study *study, const struct db_snapshot *snapshot,
                     const struct db_hypothesis *subject);

/* A stride or a distance; "-" for none. */
const char *studies_bytes(struct words *words, double bytes);
