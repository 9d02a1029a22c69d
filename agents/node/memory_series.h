/* The size of a process over its life, in bounded space, and whether it keeps growing. */
#pragma once

#include <stddef.h>

enum { SERIES_POINTS = 64 };

/* In bytes. A leak adds to both; filling an array that is already there adds to the first alone. */
struct memory_size {
    double touched, mapped;
};

/* A zeroed one is empty. */
struct memory_series {
    struct {
        double time;
        struct memory_size size;
    } points[SERIES_POINTS];
    size_t count;
    double spacing;
};

struct memory_trend {
    double growth;     /* bytes, over the last three quarters of the time */
    double seconds;    /* of those */
    double steadiness; /* the share of them in which it grew */
};

void series_add(struct memory_series *series, double time, struct memory_size size);
struct memory_trend series_trend(const struct memory_series *series);
