/* Ranges of addresses, sorted once and then searched. A zeroed set is empty. */
#pragma once

#include "base/vec.h"

#include <stdint.h>

struct span {
    uint64_t start, end;
    void *value;
    int rank; /* of several with one start, the highest is found */
};

struct spans {
    VEC(struct span) list;
};

void spans_sort(struct spans *spans);

/* The last span that starts at or before the address, if it covers it; else NULL. */
const struct span *spans_find(const struct spans *spans, uint64_t address);
