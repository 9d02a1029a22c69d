/* A record of bounded size of what one run printed and wrote, by which runs can be compared. It
 * does not depend on the order of lines. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"
#include "base/table.h"
#include "strategies/tuning/output_line.h"

#include <math.h>

/* Relative differences that count as rounding; the second is for numbers of single precision. */
#define OUTPUT_TOLERANCE 1e-6
#define SINGLE_TOLERANCE 1e-4
/* What rounding may have grown to, of the largest number in its column. */
#define GROWN_TOLERANCE 1e-3

#define STANDARD_OUTPUT "the standard output"
#define STANDARD_ERROR "the standard error"

/* Whether it is what rounding leaves of terms that cancel. */
static inline bool output_is_noise(double value)
{
    return value == 0 || (fabs(value) < 1e-10 && fabs(value) > 1e-18);
}

/* The numbers at one place in the lines of one shape. */
struct output_column {
    unsigned traits; /* of any of them */
    uint64_t hash;
    double sum, magnitude,
        steps; /* of the values, their absolute values, and their squared steps */
    struct output_number first, least, most;
    VEC(struct output_number) values; /* ascending; empty if they are too many */
};

/* The lines that differ only in their numbers. */
struct output_shape {
    uint64_t key, words, verdict, count;
    unsigned traits;
    const char *example; /* the start of the first */
    VEC(struct output_column) columns;
};

/* A standard stream, or the files whose names differ only in digits. */
struct output_stream {
    const char *name; /* with # for digits */
    uint64_t files, size, hash;
    bool binary;
    struct bytes sample; /* of the last binary file */
    bool coarse;         /* there were too many shapes, so lines go by their count of numbers */
    uint64_t wording;    /* then, a hash of the words of all */
    struct table shapes;
};

struct outputs {
    struct table streams; /* by the hash of the name */
    double seconds;       /* that the run took */
    double figure;        /* its objective, if the output has it; else NaN */
    int ranks, threads;   /* the threads are those of a rank */
    VEC(double) echoes;   /* the numbers in its setting */
    uint64_t echoed;      /* the words in it, as in output_line */
    const char *command;  /* whose credentials the examples must not repeat; it is not encoded */
    struct arena arena;
};

struct output_file {
    const char *name; /* as the user knows it */
    const char *path; /* of its content */
};

/* Adds those that are regular files. The array is sorted. A signal that the keeper catches, or the
 * deadline on the monotonic clock, leaves the record incomplete. */
void outputs_read(struct outputs *outputs, struct output_file *files, size_t count,
                  double deadline);

/* Notes a text of the run's setting, which the program may print. */
void outputs_expect_echo(struct outputs *outputs, const char *text);

void outputs_free(struct outputs *outputs);

/* output_encoding.c. Decoding fails for bytes of another version; the record must be freed either
 * way. */
void outputs_encode(const struct outputs *outputs, struct bytes *bytes);
bool outputs_decode(struct outputs *outputs, const struct bytes *bytes);
