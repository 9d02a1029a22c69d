/* Compares the numbers at one place in the lines of one shape. */
#pragma once

#include "strategies/tuning/output_match.h"

struct column_question {
    const struct output_column *baselines[MOST_BASELINES], *trial; /* NULL if it lacks the lines */
    size_t count;
    uint64_t lines, trial_lines;
    const struct outputs *baseline_run, *trial_run;
    bool divides;
    bool grown;         /* GROWN_TOLERANCE applies to the trial */
    bool unsteady_line; /* another real number in those lines varies */
};

struct column_answer {
    uint64_t steady;          /* numbers that a trial must have, and that speak for the same work */
    bool telling;             /* one of those has too many digits to be a count of calls */
    uint64_t rounded, beyond; /* long ones that differ by rounding alone; any that differ by more */
    bool starts_alike;        /* its first number agrees */
    bool differs;
    const char *what; /* then, "" or which figure of the column does */
    struct output_number expected, found;
};

/* Whether the baselines disagree by more than rounding. */
bool output_column_varies(const struct column_question *question);

/* For a trial with as many lines as the baseline, or with none. */
struct column_answer output_column_compare(const struct column_question *question);

/* For lines that each thread or rank prints, in a trial with another number of those. */
struct column_answer output_column_compare_totals(const struct column_question *question);

/* Whether the column holds only the numbers of threads, ranks or cores. */
bool output_column_names_workers(const struct column_question *question);
