/* The phrases that the text reports share. Results live in the `struct words`, and may hold ties.
 */
#pragma once

#include "report/page.h"
#include "report/report.h"

struct words {
    struct db_snapshot *snapshot;
    const struct report_options *options;
    struct arena arena;
    bool lacks_lines; /* a place without a line was put into words */
};

#define words_format(words, ...) arena_printf(&(words)->arena, __VA_ARGS__)

/* "2.0 s" and "36%"; "?" for NaN. */
const char *words_time(struct words *words, double seconds);
const char *words_percent(struct words *words, double share);
/* "2026-03-01 14:30", in local time. */
const char *words_moment(struct words *words, double seconds);
/* "36% of core time (2.0 s)" */
const char *words_cost(struct words *words, double severity, double seconds);
/* "1 rank", "2 ranks" */
const char *words_count(struct words *words, size_t count, const char *noun);
/* "rank 1", "ranks 1-3, 8", "ranks 0, 2, 4, 6 and 60 more"; empty for none. */
const char *words_numbers(struct words *words, const char *noun, struct db_numbers numbers);

/* A function's name, or "a.out+0x1234". */
const char *words_function(struct words *words, const struct db_place *place);
/* "MPI_Wait in halo (halo.c:42)" */
const char *words_place(struct words *words, const struct db_place *place);
/* A finding's place and ranks: "MPI_Wait in halo (halo.c:42), rank 1". */
const char *words_where(struct words *words, const struct db_finding *finding);
/* The callers of a finding's place: "step (main.c:12) 70%; init (main.c:5) 30%"; NULL if it has
 * none. */
const char *words_ways(struct words *words, const struct db_finding *finding);

/* "; 95% in libblas.so.3", or nothing. */
const char *words_library(struct words *words, const struct db_finding *finding);

/* "forces (forces.c:17) takes 2.0 s longer on rank 0"; NULL if nothing is known of the cause. */
const char *words_cause(struct words *words, const struct db_finding *finding);
/* The advice, with the cause's name shortened as elsewhere; NULL if there is none. */
const char *words_advice(struct words *words, const struct db_finding *finding);
/* "OMP_SCHEDULE=dynamic or guided"; NULL if there are none. */
const char *words_settings(struct words *words, const struct db_finding *finding);

/* "; low confidence (60%)", or nothing. */
const char *words_doubt(struct words *words, const struct db_finding *finding);

/* "up to 1.6x faster"; NULL if the severity gives no bound worth stating. */
const char *words_gain(struct words *words, double severity);

/* A command as a shell would take it. */
const char *words_command(struct words *words, const char *const *command);
/* Says how to get lines if any were lacking, and which --db the suggested commands need. */
void words_write_hints(struct words *words, struct page *page, bool commands);
