/* Source files as tokens, and the messages that point at them. */
#pragma once

#include "asl/compile.h"
#include "asl/suggest.h"
#include "base/arena.h"
#include "base/vec.h"

enum { ASL_MAX_FILE_SIZE = 1 << 20, ASL_MAX_ERRORS = 100 };

struct token {
    int code; /* the grammar's */
    int offset, size;
    int line, column; /* from 1; columns count characters */
    const struct file *file;
    const char *text; /* as written, but a text's characters unescaped; a mistake's message */
    const char *doc;  /* the /// lines before it */
    double number;    /* in seconds and bytes */
    signed char time, bytes;
    bool has_unit;
};

struct file {
    const char *name;
    char *text; /* with no byte-order mark, and \n after each line */
    int size, index;
    int precedence; /* a file comes after those that it imports */
    enum asl_origin origin;
    bool query;
    bool tested;              /* its tests are run */
    VEC(struct token) tokens; /* the last one marks the end */
};

struct span {
    const struct token *first, *last;
};

struct message {
    int file, offset, order;
    char *text;
};

struct messages {
    VEC(struct message) list;
    bool stopped; /* there were too many, or one that makes it useless to go on */
};

/* Takes over a source. Fails with a message if it is too large or not UTF-8 text. */
int asl_open_file(struct file *file, const struct asl_source *source, struct messages *messages);
void asl_close_file(struct file *file);

/* Fills in file->tokens. A mistake becomes a token that the parser reports. */
void asl_scan(struct file *file, struct arena *arena);

/* Moves a line and a column over some text. */
void asl_advance(int *line, int *column, const char *text, int size);

/* "FILE:LINE:COLUMN" */
const char *asl_origin(const struct token *token, struct arena *arena);
/* The tokens as written, on one line and without comments. */
const char *asl_span_text(struct span span, struct arena *arena);

void asl_report(struct messages *messages, const struct token *at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Takes over a whole message about the file with that index. */
void asl_report_file(struct messages *messages, int file, char *text);

/* Empties the list into one allocated string, in the order of the sources; NULL if it is empty. */
char *asl_take_messages(struct messages *messages);

/* Applies a unit to a number token; returns a message in the arena if there is no such unit. */
const char *asl_apply_unit(struct token *number, const char *unit, struct arena *arena);
