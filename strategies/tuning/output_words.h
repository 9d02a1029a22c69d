/* What the words in a program's output say about the numbers next to them. */
#pragma once

#include <stddef.h>

enum output_word {
    WORD_UNIT = 1 << 0,    /* of time, speed or memory */
    WORD_TIME = 1 << 1,    /* announces a timing or a speed */
    WORD_MEMORY = 1 << 2,  /* announces a use of memory */
    WORD_SYSTEM = 1 << 3,  /* announces a host, a process or a setting of the runtime */
    WORD_DATE = 1 << 4,    /* a month, a day or a time zone */
    WORD_WORKER = 1 << 5,  /* threads, ranks or cores */
    WORD_SHARE = 1 << 6,   /* one worker's part of the whole */
    WORD_WORK = 1 << 7,    /* what a stochastic program draws */
    WORD_ERROR = 1 << 8,   /* a remainder that rounding may dominate */
    WORD_VERDICT = 1 << 9, /* says whether the computation went well */
    WORD_REMARK = 1 << 10, /* starts a warning or a note */
    WORD_VAGUE = 1 << 11,  /* often stands by a measurement, and sometimes by a result */
    WORD_PART = 1 << 12,   /* a share if its number is whole */
    WORD_FILLER = 1 << 13, /* may stand between a label and its number */
};

enum { LONGEST_OUTPUT_WORD = 32 };

/* The bits for a word in lower case and, if it has more than three letters, without a final s. */
unsigned output_word_kind(const char *word);
