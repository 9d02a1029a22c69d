/* All that the lab has of a loop once the program has gone on. */
#pragma once

#include "agents/lab/copy.h"
#include "agents/lab/replica.h"
#include "agents/wire/shared.h"

/* One thread in the loop. */
struct strand {
    struct capture start;
    uint64_t iterations; /* that the fetched memory is good for */
    bool complete;       /* the nest ends after those */
    /* The variables at fixed addresses that the nest changes, as they were at the start. */
    VEC(struct saved {
        uint64_t address;
        uint32_t size;
        uint8_t bytes[LINE];
    })
    saved;
};

struct specimen {
    struct body body;
    struct replica replica;
    struct strand strands[CAPTURES];
    int strand_count;
    VEC(struct heap_block) blocks; /* that were allocated then, the latest first */
};

/* Waits until the program is in the loop, holds it, and fetches what the loop needs. */
int specimen_take(struct specimen *specimen, struct study *study, struct shared *shared, int pid,
                  struct error *error);

/* Makes this thread of the lab's the strand's. */
void strand_adopt(const struct strand *strand);

/* As copy_run, from the same state each time. */
uint64_t strand_run(const struct strand *strand, const struct assembler *copy, uint64_t iterations);
