/* The syntax tree. All of it lives in one arena and points at tokens. */
#pragma once

#include "asl/source.h"
#include "base/table.h"

struct list {
    struct item *first, *last;
    int count;
};

/* A name, or several with * and / tokens between them, as in BYTES/TIME. */
struct type_name {
    struct span names;
    bool set;
};

/* A parameter, attribute, member, binding, clause, argument, setting, part of a text, or a made-up
 * object or one of its values. */
struct item {
    const struct token *name;
    struct type_name type;
    struct expr *value;
    const struct token *measurement, *argument;
    struct list parts; /* what stands between its braces */
    const char *doc;
    struct item *next;
};

/* variable IN set AND filter */
struct range {
    const struct token *variable;
    struct expr *set, *filter;
};

enum expr_kind {
    EXPR_NUMBER,
    EXPR_TRUTH,
    EXPR_NAME,
    EXPR_ATTRIBUTE, /* a.token */
    EXPR_UNARY,     /* token a */
    EXPR_BINARY,    /* a token b */
    EXPR_IF,        /* IF a THEN b ELSE c */
    EXPR_LET,       /* LET items IN a */
    EXPR_CALL,      /* token(items) */
    EXPR_AGGREGATE, /* token(a BY b WHERE range), or token(range : a) */
    EXPR_SET,       /* {a WHERE range} */
    EXPR_TEXT,      /* items: characters as names, and placeholders as values */
    EXPR_PERCENT,   /* a:% in a placeholder */
    EXPR_LABEL,     /* (token) a */
    EXPR_GUARD,     /* a -> b */
    EXPR_SETTINGS,  /* items: name IN {parts}, whose value has the items that follow AND */
};

struct expr {
    enum expr_kind kind;
    struct span span;
    const struct token *token;
    struct expr *a, *b, *c;
    struct list items;
    const struct range *range;
};

enum declaration_kind {
    DECLARE_CLASS,
    DECLARE_EXTENSION,
    DECLARE_EVENT,
    DECLARE_ENUM,
    DECLARE_GLOBAL,
    DECLARE_IMPORT,
    DECLARE_DISABLING,
    DECLARE_CONST,
    DECLARE_FUNCTION,
    DECLARE_PATTERN,
    DECLARE_FIGURE,
    DECLARE_PROPERTY,
    DECLARE_TEMPLATE,
    DECLARE_TEST,
    DECLARE_OVERRIDE,
    DECLARE_QUERY,
};

struct declaration {
    enum declaration_kind kind;
    const char *doc;
    const struct token *name;
    const struct token *parent; /* after EXTENDS or REFINES */
    const struct token *place, *family, *section;
    bool observation;
    struct type_name type;
    struct list parameters, lets;
    struct list items;  /* attributes, members or clauses */
    struct expr *value; /* after = or AT */
};

struct syntax {
    struct arena arena;
    VEC(struct declaration) declarations;
    /* The words of declarations that could not be parsed, by hash_text: any of them may be a name
     * that was meant to be declared. */
    struct table doubtful;
};

/* Adds the file's declarations, and reports the first mistake in each that has one. */
void asl_parse(struct syntax *syntax, struct file *file, struct messages *messages);
void asl_free_syntax(struct syntax *syntax);

/* What the grammar shares with the code that drives it. */
struct parser {
    struct syntax *syntax;
    struct messages *messages;
    const struct token *next;    /* to be read */
    const struct token *current; /* the last that was read */
    const struct token *start;   /* of the declaration being read */
    bool query; /* the text is one expression, and the grammar has yet to be told */
};

/* Reports that the current token is none of the expected ones, which are the grammar's names. */
void asl_report_unexpected(struct parser *parser, const char *const *expected, int count);

/* The grammar's code for a word: a keyword's, or that of a name. */
int asl_word_code(const char *word);
