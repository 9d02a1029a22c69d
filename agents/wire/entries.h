/* The counters of the functions and loops whose entries are counted. */
#pragma once

#include <stdint.h>

struct shared_entries {
    uint32_t count;
};
