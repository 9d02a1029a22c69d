/* Finds the binary behind an address of a process. */
#pragma once

#include "agents/node/unwind_objects.h"

struct code_location {
    bool mapped;         /* the address is executable */
    struct image *image; /* NULL outside any binary */
    uint64_t address;    /* in the binary, else as it was given */
};

/* Goes by the mappings as they were last read. */
struct code_location space_guess(struct space *space, uint64_t address);

/* For an address that should be code: reads the mappings again if they lack it. */
struct code_location space_locate(struct space *space, uint64_t address);
