/* The study of one loop. The engine fills in the task and the lab the rest. It travels as it lies
 * in memory, between programs of one build, and is never stored. */
#pragma once

#include "agents/wire/capture.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    MOST_CODE = 768, /* instructions */
    MOST_LEVELS = 4,
    MOST_VARIABLES = 32,
    MOST_VARIANTS = 16,
    PATTERN_LENGTH = 16384,
    STUDY_PATH = 1024,
    NO_VARIABLE = -1,
};

/* The first word of a request to the instrument. A study follows LAB_CAPTURE. The experiment and
 * the seconds that it may take follow LAB_EXAMINE, which is answered with the study. */
enum lab_request { LAB_PREPARE, LAB_CAPTURE, LAB_EXAMINE };

/* From the first level outwards. */
struct caches {
    uint32_t count, line;
    struct cache_level {
        uint64_t size;
        uint32_t ways;
    } levels[MOST_LEVELS];
};

enum outcome { OUTCOME_HIT, OUTCOME_COLD, OUTCOME_CAPACITY, OUTCOME_CONFLICT, OUTCOME_COUNT };

/* One instruction of the nest around the loop. Its counts are for one iteration of the loop. */
struct studied {
    uint64_t address; /* in the binary */
    uint8_t bytes[15], size;
    bool inner; /* it is in the loop itself */
    bool entry; /* it is outside the nest, and leads into it */

    char text[80];
    bool steers;           /* branches or addresses depend on it */
    bool divides, carries; /* the second: its result goes into the next iteration */
    bool chases;           /* it loads from an address that depends on what it loaded before */
    int8_t variable;
    uint32_t width;                              /* the bytes that it accesses */
    double stride, reuse;                        /* in bytes; NaN where there is no usual one */
    double outcomes[MOST_LEVELS][OUTCOME_COUNT]; /* of the accesses that get to each level */
    double mispredictions, shared;               /* the second: accesses to falsely shared lines */
};

/* It has a name, or else it is a block that was allocated through `sites` in `binary`. */
struct variable {
    char name[96], binary[STUDY_PATH];
    uint64_t sites[BLOCK_CALLERS];
};

enum variant_kind {
    VARIANT_ORIGINAL,
    VARIANT_MEMORY,     /* no arithmetic */
    VARIANT_ARITHMETIC, /* no accesses */
    VARIANT_CONTROL,    /* neither */
    VARIANT_L1,         /* all data, or one variable's, in the first cache */
    VARIANT_NO_DIVIDE,
    VARIANT_NO_REDUCTION,
    VARIANT_PREDICTABLE, /* the worst branch always goes one way */
    VARIANT_BESIDE,      /* the original, while a second thread runs its own part */
    VARIANT_KINDS,
};

enum { EVENT_INSTRUCTIONS, EVENT_CACHE_MISSES, EVENT_BRANCH_MISSES, VARIANT_EVENTS };

struct variant_result {
    uint8_t kind;
    int8_t variable;
    double ratio;                  /* its time over the original's; NaN if it has failed */
    double events[VARIANT_EVENTS]; /* for one iteration; NaN without counters */
    char failure[64];
};

struct study {
    uint64_t experiment, process;
    char binary[STUDY_PATH];
    double hold; /* the seconds for which the program may be held */
    bool threaded;
    struct caches caches; /* none for the node's own, which the lab then fills in */
    uint32_t count, head; /* each iteration comes by the head */
    struct studied code[MOST_CODE];

    char failure[256]; /* why there is no result; else empty */
    double iterations; /* of the burst that was simulated */
    double iteration_seconds;
    double noise; /* by how much two timings of the original differ, as a share */
    uint32_t scalar_operations, vector_operations, inner_branches, sums;
    uint32_t variable_count, variant_count, pattern_length;
    struct variable variables[MOST_VARIABLES];
    struct variant_result variants[MOST_VARIANTS];
    /* Successive accesses, with their outcome at the first level. */
    struct touch {
        uint64_t address : 50, outcome : 2, instruction : 12;
    } pattern[PATTERN_LENGTH];
};

static inline double outcomes_missed(const double *outcomes)
{
    return outcomes[OUTCOME_COLD] + outcomes[OUTCOME_CAPACITY] + outcomes[OUTCOME_CONFLICT];
}

static inline double outcomes_all(const double *outcomes)
{
    return outcomes[OUTCOME_HIT] + outcomes_missed(outcomes);
}
