/* The compiled form of a set of ASL files. Declarations refer to each other by index; -1 is none.
 */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

enum asl_kind { ASL_NUMBER, ASL_BOOL, ASL_TEXT, ASL_ENUM, ASL_OBJECT };

struct asl_type {
    enum asl_kind kind;
    bool set;        /* SETOF that kind */
    int time, bytes; /* a number's dimension, as exponents: bandwidth is -1, 1 */
    int index;       /* of the enum or the class */
};

/* The attributes that an expression may read, through functions too: ascending, each once. */
struct asl_reads {
    const int *items;
    size_t count;
};

/* A compiled expression of one parameter, the subject. */
struct asl_clause {
    int entry; /* -1 if the declaration leaves the clause out */
    struct asl_type type;
    struct asl_reads reads;
    const char *source; /* as written, on one line */
};

struct asl_enum {
    const char *name, *doc;
    const char **members;
    size_t member_count;
};

struct asl_class {
    const char *name, *doc;
    int parent;
    bool event; /* patterns range over events, properties over the other classes */
    int place;  /* EVENT ... AT: the class that patterns at this event add attributes to */
};

struct asl_attribute {
    const char *name, *doc;
    int owner;
    struct asl_type type;
    const char *measurement; /* the name after BY; NULL for a pattern's attributes */
    const char *argument;    /* the text after that name, or NULL */
    int pattern;             /* the pattern that yields it */
    const char *origin;      /* "FILE:LINE:COLUMN" of its declaration */
};

/* A pattern P adds the attribute P to its place's class, and with a CAUSE also P_cause, of the
 * class named Cause. */
struct asl_pattern {
    const char *name, *doc;
    int subject;
    int attribute, cause_attribute;
    struct asl_clause at, condition, value, cause;
};

struct asl_property {
    const char *name, *doc;
    const char *family; /* its own, else that of the property it refines, else NULL */
    const char *origin;
    int subject;
    int refines;
    bool observation;
    struct asl_clause condition, confidence, severity;
    struct asl_clause ranks, place, cause, advice, superseded;
    /* A text with a line for each setting: its variable, a vertical tab before each NAME or
     * NAME=VALUE that is set with it, and a tab before each value. */
    struct asl_clause tune;
    bool disabled;
    bool own; /* it is not the library's */
};

/* A number that reports show. It has either a `value` or a `share`. */
struct asl_figure {
    const char *name, *doc, *section;
    int subject;
    struct asl_clause condition, value, share;
    struct asl_clause title, group, advice, superseded;
};

struct asl_constant {
    const char *name, *doc;
    struct asl_clause value;
};

/* GLOBAL Run run: an object that every expression may name. */
struct asl_global {
    const char *name;
    int type;
};

enum asl_origin { ASL_USER, ASL_LIBRARY, ASL_ADAPTER };

struct asl_source {
    const char *name, *text;
    size_t size;
    enum asl_origin origin;
};

/* One expression, for each object of a class. */
struct asl_query {
    int subject; /* -1 if it has none */
    struct asl_clause value;
};

struct asl_program {
    struct asl_enum *enums;
    struct asl_class *classes;
    struct asl_attribute *attributes;
    struct asl_pattern *patterns;
    struct asl_property *properties; /* each comes after the one it refines */
    struct asl_figure *figures;
    struct asl_constant *constants;
    struct asl_global *globals;
    size_t enum_count, class_count, attribute_count, pattern_count, property_count;
    size_t figure_count, constant_count, global_count;
    /* These are not encoded. */
    struct asl_source *sources; /* each after those that it imports */
    size_t source_count, tests_passed;
    struct asl_query query;

    struct asl_code *code; /* the evaluator's, and the owner of all the above */
};

void asl_program_destroy(struct asl_program *program);

/* Each returns an index, or -1. An attribute may be inherited. */
int asl_find_class(const struct asl_program *program, const char *name);
int asl_find_attribute(const struct asl_program *program, int class, const char *name);
int asl_find_constant(const struct asl_program *program, const char *name);
int asl_find_property(const struct asl_program *program, const char *name);

bool asl_reads_has(struct asl_reads reads, int attribute);

/* Whether `class` is `ancestor` or extends it. */
bool asl_is_a(const struct asl_program *program, int class, int ancestor);

/* Equal for patterns that compute the same, however they are laid out and wherever they stand. */
uint64_t asl_pattern_digest(const struct asl_program *program, int pattern);

/* The program as bytes and back, for the agents. Decoding checks all that the evaluator relies on,
 * and returns NULL for anything else. */
void asl_encode(const struct asl_program *program, struct bytes *out);
struct asl_program *asl_decode(struct reader *in, struct error *error);
