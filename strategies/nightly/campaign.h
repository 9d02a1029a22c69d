/* A campaign's YAML file. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/transcript.h"
#include "base/vec.h"

#include <stdint.h>

/* A text that is not given is NULL, and a number 0. */
struct application {
    const char *name, *command;
    const char *slurm;   /* lines of sbatch's options */
    const char *modules; /* a line for each */
    const char *build, *prepare, *validate;
    const char *pattern;
    struct transcript_pattern *figure; /* that, compiled */
    bool maximize, local;              /* the second if it says `slurm: false` */
    double time_limit;
    int64_t repeats;
};

struct campaign {
    const char *folder; /* absolute */
    VEC(struct application) applications;
    struct arena arena;
};

/* What the file gives beside `applications` goes to those that do not say otherwise. The campaign
 * must be freed either way. */
int campaign_read(struct campaign *campaign, const char *path, struct error *error);
void campaign_free(struct campaign *campaign);
