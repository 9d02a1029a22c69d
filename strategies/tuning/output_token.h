/* The words and numbers of a line of output. Punctuation only separates them. */
#pragma once

#include "strategies/tuning/output_line.h"

struct output_token {
    enum { TOKEN_WORD, TOKEN_NUMBER, TOKEN_MOMENT /* a date, a clock's time or 1m20s */ } type;
    struct output_number number;
    uint64_t hash;      /* of a word, without letter case and plural; 1 for a name */
    unsigned kind;      /* of a word: its output_word bits */
    char before, after; /* the nearest character on each side that is not blank */
    bool dropped;
};

/* Reads the next token, and returns what follows it; NULL at the end of the line. */
const char *output_token_read(const char *line, const char *at, struct output_token *token);
