/* Reads what a program has printed to a file. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* A regular expression for a number in the output: its first group, or without one the first
 * number from the match on. */
struct transcript_pattern *transcript_compile(const char *expression, struct error *error);
void transcript_release(struct transcript_pattern *pattern);

/* The number of the last match, or NaN. */
double transcript_figure(const struct transcript_pattern *pattern, const char *path);

/* The line that best says why the program failed; "" if there is none. */
const char *transcript_complaint(const char *path, struct arena *arena);
