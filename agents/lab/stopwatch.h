/* Times one copy of the nest, and counts its events where the machine can. */
#pragma once

#include "agents/lab/burst.h"

struct course {
    const struct specimen *specimen;
    const struct burst *burst;
    uint64_t iterations, repeats;
    bool cold;    /* its data are driven out of the caches first */
    double limit; /* seconds */
    int counters[VARIANT_EVENTS];
};

/* For one iteration. */
struct timing {
    double seconds, events[VARIANT_EVENTS];
    const char *failure; /* or NULL */
    double iterations;   /* of one run */
};

void course_open_counters(struct course *course);

struct timing stopwatch_time(const struct course *course, const struct assembler *copy);

/* The same, while another thread runs `other` as the second strand. */
struct timing stopwatch_time_beside(const struct course *course, const struct assembler *copy,
                                    const struct assembler *other);
