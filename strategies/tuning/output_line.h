/* Takes a line of a program's output apart into its wording and its numbers. Numbers that plainly
 * measure the run itself, such as timings, dates and process ids, are dropped. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>

enum output_trait {
    NUMBER_REAL = 1 << 0,
    NUMBER_NAME = 1 << 1,     /* letters and digits, as in a host's name */
    NUMBER_DOUBTFUL = 1 << 2, /* it may be a measurement */
    NUMBER_WORKER = 1 << 3,   /* it may count or name threads, ranks or cores */
    NUMBER_SHARE = 1 << 4,    /* it follows from how the work is divided */
    NUMBER_WORK = 1 << 5,     /* it counts samples */
    NUMBER_ERROR = 1 << 6,    /* it is a residual */
    NUMBER_MEASURED = 1 << 7, /* its table's heading says so */
};

enum line_trait {
    LINE_MEASURES = 1 << 0,   /* it has a measurement */
    LINE_INCIDENTAL = 1 << 1, /* it speaks of the run or its setting */
};

struct output_number {
    double value;
    double step; /* of its last printed digit; 0 for a whole number */
    unsigned traits;
};

enum { MOST_HEADINGS = 64 };

/* Holds the latest line, and what the lines before it say about the next. Zeroed at the start. */
struct output_line {
    uint64_t shape;   /* equal for lines with the same words and count of numbers; 0 if empty */
    uint64_t words;   /* a bit for each word */
    uint64_t verdict; /* of words such as "passed" */
    unsigned traits;
    VEC(struct output_number) numbers;

    double now; /* since the epoch, to know a time stamp by */
    unsigned paragraph, headings[MOST_HEADINGS];
    size_t heading_count;
    VEC(struct output_token) tokens;
};

void output_line_read(struct output_line *line, const char *text);
void output_line_free(struct output_line *line);
