/* What each family of CPUs calls the events on which findings rest. The kernel's generic events and
 * PAPI's presets do not serve: `cache-misses` is the last level on Intel, the second on AMD and the
 * first on Arm, and AMD's PAPI_TLB_DM includes the hits of the second TLB. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum meaning { LAST_LEVEL_MISSES, CODE_MISSES, PAGE_WALKS, FLOPS, MEANINGS };

enum { MOST_CODES = 5 };

/* The sum of raw events, each times its factor. It ends at the first factor of 0. */
struct coded_event {
    struct code {
        uint64_t config;
        double factor;
    } codes[MOST_CODES];
};

struct cpu_family {
    const char *name;
    struct coded_event events[MEANINGS]; /* an empty one is not known */
    bool like_presets; /* the kernel's generic events of caches mean what PAPI's presets do */
};

struct cpu {
    const struct cpu_family *family; /* NULL if it is not in the table */
    char name[96];                   /* the family's, or else the CPU's numbers */
};

/* Identifies the first CPU in a text like /proc/cpuinfo. The file may be NULL. */
struct cpu cpu_identify(FILE *cpuinfo);

/* This node's. */
const struct cpu *cpu_here(void);
