/* Values as people type them. Each parser returns -1 with a message that says how to write one. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* "5%" or "0", as a share from 0 to 1. */
int value_percentage(const char *text, double *share, struct error *error);

/* "500ms", "2s", "10m", "1h", "1d", or as Slurm has it: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. */
int value_duration(const char *text, double *seconds, struct error *error);

/* A whole number from 1 on. */
int value_count(const char *text, int64_t *count, struct error *error);

struct port_range {
    int first, last;
};

/* "50000-50099", or one port. */
int value_ports(const char *text, struct port_range *range, struct error *error);

/* "2026-03-01", "2026-03-01 14:30" or "2026-03-01T14:30:00" in local time, or a duration before
 * `now`, as seconds since the epoch. */
int value_moment(const char *text, double now, double *moment, struct error *error);
