/* The checker resolves names and types, and emits nodes as it goes. A declaration is checked when
 * it is first used, so what it needs is always emitted before it. NULL stands for an expression
 * whose error has been reported, and raises no further ones. */
#pragma once

#include "asl/code.h"
#include "asl/syntax.h"

enum space {
    SPACE_TYPE,
    SPACE_VALUE, /* constants, globals and members */
    SPACE_FUNCTION,
    SPACE_PROPERTY,
    SPACE_TEMPLATE,
    SPACE_FIGURE,    /* as section.name */
    SPACE_PATTERN,   /* the attributes that patterns add */
    SPACE_ATTRIBUTE, /* of class 0; each further class has the next */
};

/* Patterns see events alone, and properties all the rest. */
enum world { WORLD_RUN, WORLD_EVENTS, WORLDS };

struct symbol {
    const char *name;
    int space;
    const struct token *token;
    struct definition *definition; /* the declaration that it is, or is part of */
    int index;                     /* of the member or attribute */
    bool broken;                   /* an attribute without a type */
};

enum { MOST_CLAUSES = 9 };

/* A declaration and what is known of it. */
struct definition {
    const struct declaration *syntax;
    int index;      /* in the program's array of its kind */
    bool completed; /* by the first pass */
    enum { UNCHECKED, CHECKING, CHECKED } state;
    struct definition *parent;
    struct definition *user; /* while CHECKING: the one that asked for it */
    struct asl_type type;    /* of a constant, global or function, if `typed` */
    bool typed;
    struct asl_routine *routine;
    const struct local *parameters; /* the last one */
    struct asl_node *body;
    struct asl_node
        *clauses[MOST_CLAUSES];      /* of a pattern or a property, in the order of its rules */
    const struct declaration *block; /* that has those: its own, or its template's */
    bool faulty;                     /* it has errors */
    struct definition *override;     /* of a constant, the one that counts */
    const char *reads[WORLDS];       /* the name of something that it reads there */
};

/* A variable, and through `outer` all that are in scope with it. */
struct local {
    const struct token *name;
    const struct local *outer;
    int index;
    struct asl_type type;
    struct asl_node *definition; /* of a LET */
    bool broken;
};

struct checker {
    struct asl_program *program;
    struct syntax *syntax;
    struct messages *messages;
    struct arena *arena; /* for what the program does not keep */
    struct table symbols;
    struct definition *definitions; /* one a declaration */
    struct definition *current;
    const struct local *scope;
    int depth;
    struct table tests; /* test.c's, by definition */
    struct error error; /* here, and not on the stack of a deep recursion */
};

#define ERROR(c, at, ...) asl_report((c)->messages, at, __VA_ARGS__)

/* symbols.c */

/* Returns NULL after an error if the name is taken. */
struct symbol *asl_declare(struct checker *c, int space, const char *name, const struct token *at,
                           struct definition *definition);
struct symbol *asl_lookup(const struct checker *c, int space, const char *name);
/* Looks in the class and its ancestors, at declared attributes only. */
struct symbol *asl_lookup_attribute(const struct checker *c, int class, const char *name);
void asl_consider_space(const struct checker *c, struct suggestion *suggestion, int space);
/* Reports an unknown name, unless a declaration that could not be parsed may have held it. */
void asl_report_unknown(struct checker *c, const struct token *name, const char *what,
                        const struct suggestion *suggestion);
bool asl_is_doubtful(const struct checker *c, const char *name);
/* Brings a variable into scope; no other since `boundary` may have its name. NULL `type` is broken.
 */
const struct local *asl_bind(struct checker *c, const struct token *name,
                             const struct asl_type *type, struct asl_node *definition,
                             const struct local *boundary);

/* types.c */

/* Both fail with a message. */
int asl_resolve_type(struct checker *c, struct type_name name, struct asl_type *type);
int asl_resolve_class(struct checker *c, struct type_name name, bool event, const char *role);
bool asl_is_builtin_type(const char *name);
const char *asl_type_name(const struct checker *c, struct asl_type type);
bool asl_is_kind(const struct asl_node *node, enum asl_kind kind);
bool asl_fits(const struct checker *c, const struct asl_node *node, struct asl_type type);
/* The type that both have, if there is one. */
bool asl_unify(const struct checker *c, const struct asl_node *a, const struct asl_node *b,
               struct asl_type *type);
/* Multiplies (sign 1) or divides (sign -1) the dimension; fails with a message past the limit. */
int asl_scale(struct checker *c, const struct token *at, struct asl_type *type, struct asl_type by,
              int sign);

/* declare.c: enters all names, and fills in the enums, classes, attributes and globals. */
void asl_declare_all(struct checker *c);
/* The first clause of that name, or NULL. */
const struct item *asl_find_clause(const struct declaration *declaration, const char *name);

/* define.c */

/* Checks a declaration's expressions, once. Returns false if it is needed for its own sake. */
bool asl_define(struct checker *c, struct definition *definition, const struct token *use);

/* Whether such a declaration may have the clause, whose name is in any letter case. */
void asl_consider_clauses(struct suggestion *suggestion); /* a property's */
bool asl_has_rule(enum declaration_kind kind, const char *clause);

/* A clause of a pattern or a property that is checked; NULL if it has none, or a wrong one. */
struct asl_node *asl_clause_node(const struct definition *definition, const char *clause);

/* adjust.c: applies an OVERRIDE or a DISABLE, and passes over all else. */
void asl_adjust(struct checker *c, struct definition *definition);

/* apply.c: properties and patterns within expressions. */

/* Whether the call is P(x), or CLAUSE(P(x)). */
bool asl_is_application(const struct checker *c, const struct expr *call);
struct asl_node *asl_check_application(struct checker *c, const struct expr *call);

/* test.c */
void asl_define_test(struct checker *c);

/* Reports each expectation that fails. The program must have no errors. */
void asl_run_tests(struct checker *c);

/* expression.c */

struct asl_node *asl_check(struct checker *c, const struct expr *expr);
/* These also demand a type, or a number of any dimension, of what they call `role` in a message. */
struct asl_node *asl_check_as(struct checker *c, const struct expr *expr, struct asl_type type,
                              const char *role);
struct asl_node *asl_check_number(struct checker *c, const struct expr *expr, const char *role);
/* Gives the type that both nodes have, or reports that `what` differ. */
bool asl_agree(struct checker *c, const struct token *at, const char *what,
               const struct asl_node *a, const struct asl_node *b, struct asl_type *type);
/* Demands what a text can show. */
struct asl_node *asl_check_shown(struct checker *c, const struct expr *expr);

/* The settings of a TUNE clause, as one text. */
struct asl_node *asl_check_settings(struct checker *c, const struct expr *expr);

/* Binds each item lazily, in a scope where names since `boundary` are taken. */
void asl_check_lets(struct checker *c, struct list lets, const struct local *boundary);

/* Adds a node to the current routine; its first `needed` operands must not be NULL. */
struct asl_node *asl_emit(struct checker *c, const struct token *at, int needed,
                          struct asl_node node);
struct asl_node *asl_emit_literal(struct checker *c, const struct token *at, struct asl_type type,
                                  double number);
struct asl_node *asl_emit_local(struct checker *c, const struct token *at,
                                const struct local *local);
/* NOT (with `b` NULL), AND or OR. */
struct asl_node *asl_emit_logic(struct checker *c, const struct token *at, enum asl_op op,
                                struct asl_node *a, struct asl_node *b);

/* reference.c: names, attributes, and calls of the user's functions. */
struct asl_node *asl_check_name(struct checker *c, const struct expr *expr);
struct asl_node *asl_check_attribute(struct checker *c, const struct expr *expr);
struct asl_node *asl_check_call(struct checker *c, const struct expr *expr);

/* Returns the attribute's index, or -1 if there is an error. */
int asl_resolve_attribute(struct checker *c, int class, const struct token *name);

/* Whether the call gives as many arguments as the declaration takes; if not, it says so. */
bool asl_check_arity(struct checker *c, const struct expr *call, const struct declaration *callee);

/* Checks the argument for a parameter of a function or a template that is checked. */
struct asl_node *asl_check_argument(struct checker *c, const struct definition *callee, int index,
                                    const struct expr *expr);

/* The current declaration comes to read all that the callee does. */
/* Notes a direct read, and returns whether it is allowed. */
bool asl_may_read(struct checker *c, const struct token *at, enum world world);
void asl_inherit_reads(struct checker *c, const struct token *at, const struct definition *callee);

/* builtin.c */

bool asl_is_builtin(const char *name);

/* Whether it is a built-in whose name a function may take. */
bool asl_is_yielding_builtin(const char *name);
void asl_consider_builtins(struct suggestion *suggestion);
/* Checks a call or aggregate with a built-in's name, a set in braces, or a lone guarded value. */
struct asl_node *asl_check_builtin(struct checker *c, const struct expr *expr);

/* reads.c: fills in the `reads` of every clause of a program without errors. */
void asl_find_reads(struct asl_program *program);
