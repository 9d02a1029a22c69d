/* Compiled expressions: trees of typed nodes. The compiler and the decoder both build them with
 * asl_add_node, which admits only what the evaluator can run without checks of its own. */
#pragma once

#include "asl/eval.h"
#include "asl/opcodes.h"
#include "base/vec.h"

enum {
    ASL_MAX_DEPTH = 500,     /* of an expression, through the functions and LETs that it uses */
    ASL_MAX_WORK = 100000,   /* operations of a declaration, with its calls written out */
    ASL_MAX_LOOPS = 6,       /* aggregates within each other */
    ASL_MAX_VARIABLES = 100, /* of a declaration */
    ASL_MAX_ANCESTORS = 100, /* by EXTENDS or REFINES */
    ASL_MAX_EXPONENT = 16,   /* of a dimension */
    ASL_MAX_TEXT = 16384,    /* bytes of a text with placeholders */
    ASL_OPERANDS = 4,
};

#define ASL_TOO_DEEP "this is nested or chained more than %d levels deep"

/* The classes that the clauses RANKS and CAUSE are about. */
#define ASL_RANK_CLASS "Process"
#define ASL_PLACE_CLASS "Place"
#define ASL_CAUSE_CLASS "Cause"

enum asl_op {
#define X(name, ...) OP_##name,
    ASL_OPCODES(X)
#undef X
};

/* What an operation takes or gives. */
enum asl_sort {
    SORT_NONE,
    SORT_ANY,
    SORT_SCALAR, /* a number, truth or member */
    SORT_TEXT,
    SORT_OBJECT,
    SORT_SET,
    SORT_RESULT,     /* of the node's own type */
    SORT_RANGE,      /* a set that the node's variable runs through */
    SORT_FILTER,     /* a scalar, or nothing */
    SORT_ARGUMENTS,  /* an ARGUMENT, or nothing */
    SORT_DEFINITION, /* of the node's variable, shared by all its uses */
    SORT_BODY,       /* of another routine, shared by all its calls */
};

struct asl_variable {
    struct asl_type type;
    const struct asl_node *definition;
    bool bound;
};

/* The variables of one function, constant, pattern or property; its parameters come first. */
struct asl_routine {
    int id;
    int parameter_count, variable_count;
    struct asl_variable *variables;
    int work, loops;
    bool called;
};

struct asl_node {
    enum asl_op op;
    int index; /* of the variable, attribute or global */
    struct asl_node *operands[ASL_OPERANDS];
    struct asl_type type;
    struct asl_value value; /* of a literal */
    const char *source;     /* of a short truth, as written; NULL once it is encoded */
    bool mirrored;          /* `a > b` has become `b < a` */
    struct asl_routine *routine;
    int id, depth, loops;
    bool used;
};

struct asl_code {
    struct arena arena;
    VEC(struct asl_routine *) routines;
    VEC(struct asl_node *) nodes; /* operands before their users; a clause's entry is an index */
};

struct asl_program *asl_program_create(void);

/* Adds a routine with room for that many variables, and none yet. */
struct asl_routine *asl_add_routine(struct asl_program *program, int room);

/* Adds a node that lives in the program's arena. Fails if it is ill-typed or passes a limit. */
int asl_add_node(struct asl_program *program, struct asl_node *node, struct error *error);

/* Checks the declarations that a decoder has read, which asl_add_node relies on. */
bool asl_valid_declarations(const struct asl_program *program);
/* Checks the clauses against the nodes, once those are added. */
bool asl_valid_clauses(const struct asl_program *program);
bool asl_valid_type(const struct asl_program *program, struct asl_type type);

/* Whether a value of type `from` is stored like one of type `to`, and has its attributes. */
bool asl_stored_as(const struct asl_program *program, struct asl_type from, struct asl_type to);

static inline bool asl_in_range(int index, size_t count)
{
    return index >= 0 && (size_t)index < count;
}

static inline struct asl_type asl_plain_type(enum asl_kind kind)
{
    return (struct asl_type){.kind = kind, .index = -1};
}

static inline struct asl_type asl_object_type(int class)
{
    return (struct asl_type){.kind = ASL_OBJECT, .index = class};
}

static inline struct asl_type asl_element_type(struct asl_type type)
{
    type.set = false;
    return type;
}

static inline struct asl_type asl_set_type(struct asl_type type)
{
    type.set = true;
    return type;
}
