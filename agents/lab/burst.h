/* Follows the nest for a burst of iterations through the simulated caches and the predictor. */
#pragma once

#include "agents/lab/specimen.h"

/* The first to a page. */
struct visit {
    uint64_t page, iteration;
};

struct burst {
    uint64_t iterations;
    bool complete; /* the nest has ended within them */
    VEC(struct visit) visits;
    double taken[MOST_CODE]; /* each branch's share */
};

/* Fills in the study's counts, variables and pattern, and gives the touched pages their memory. */
int burst_follow(struct burst *burst, struct specimen *specimen, double seconds,
                 struct error *error);
