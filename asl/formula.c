/* Runs a clause on terms instead of values. */
#include "asl/formula.h"

#include "asl/circuit.h"

#include <string.h>

enum { MOST_STEPS = 200000 }; /* for one pattern */
enum { SET, FILTER, ELEMENT, KEY };

/* A scalar is a `number`. Anything else is a fixed `value` or, with `yes`, a choice by that number.
 */
struct term {
    const double *number;
    const struct term *yes, *no;
    struct asl_value value;
};

struct asl_formula {
    const struct asl_program *program;
    struct asl_host host;
    asl_locator *locate;
    struct circuit circuit;
    struct arena terms;
    VEC(const double *) results;
    long steps; /* that are left; negative once the pattern has proved beyond a formula */
};

struct asl_formula *asl_formula_create(const struct asl_program *program,
                                       const struct asl_host *host, asl_locator *locate)
{
    struct asl_formula *f = xcalloc(1, sizeof *f);
    *f = (struct asl_formula){.program = program, .host = *host, .locate = locate};
    return f;
}

void asl_formula_destroy(struct asl_formula *f)
{
    if (!f)
        return;
    circuit_free(&f->circuit);
    arena_free(&f->terms);
    VEC_FREE(f->results);
    free(f);
}

static struct term constant(struct asl_formula *f, double number)
{
    return (struct term){.number = circuit_constant(&f->circuit, number)};
}

static struct term fixed(struct asl_formula *f, struct asl_type type, struct asl_value value)
{
    if (type.set || type.kind == ASL_OBJECT || type.kind == ASL_TEXT)
        return (struct term){.value = value};
    return constant(f, value.known ? value.number : NAN);
}

static struct term give_up(struct asl_formula *f, struct asl_type type)
{
    f->steps = -1;
    return fixed(f, type, ASL_UNKNOWN);
}

static struct term gate(struct asl_formula *f, enum asl_op op, struct term a, struct term b)
{
    return (struct term){.number = circuit_add(&f->circuit, op, a.number, b.number, NULL)};
}

static bool is_fixed(const struct asl_formula *f, struct term term, double number)
{
    return circuit_is_constant(&f->circuit, term.number) && *term.number == number;
}

static struct term choose(struct asl_formula *f, const double *test, struct term yes,
                          struct term no)
{
    if (yes.number && !yes.yes)
        return (struct term){.number =
                                 circuit_add(&f->circuit, OP_IF, test, yes.number, no.number)};
    if (test == constant(f, NAN).number)
        return (struct term){0};
    if (circuit_is_constant(&f->circuit, test))
        return test == constant(f, 0).number ? no : yes;
    return (struct term){.number = test,
                         .yes = arena_copy(&f->terms, &yes, sizeof yes),
                         .no = arena_copy(&f->terms, &no, sizeof no)};
}

static struct term on_values(struct asl_formula *f, const struct asl_node *node, struct asl_value a,
                             struct asl_value b)
{
    if (!a.known || !b.known)
        return fixed(f, node->type, ASL_UNKNOWN);
    const double *varying;
    switch (node->op) {
    case OP_ATTRIBUTE:
        varying = f->locate(f->host.context, a.object, node->index);
        return varying ? (struct term){.number = varying}
                       : fixed(f, node->type, f->host.read(f->host.context, a.object, node->index));
    case OP_SAME_OBJECT:
        return constant(f, a.object == b.object);
    case OP_SAME_TEXT:
        return constant(f, !strcmp(a.text, b.text));
    case OP_CONTAINS:
        return constant(f, strstr(a.text, b.text) != NULL);
    case OP_SIZE:
        return constant(f, (double)a.set->count);
    default:
        return constant(f, 1);
    }
}

/* An operation on what is no scalar is done for each choice of its operands. */
static struct term distribute(struct asl_formula *f, const struct asl_node *node, struct term a,
                              struct term b)
{
    if (--f->steps < 0)
        return give_up(f, node->type);
    if (a.yes)
        return choose(f, a.number, distribute(f, node, *a.yes, b), distribute(f, node, *a.no, b));
    if (b.yes)
        return choose(f, b.number, distribute(f, node, a, *b.yes), distribute(f, node, a, *b.no));
    return on_values(f, node, a.value, b.value);
}

static struct term run(struct asl_formula *f, const struct asl_node *node, struct term *slots);

#define OPERAND(i) run(f, node->operands[i], slots)

struct fold {
    struct term value, count, winner;
};

/* What the loop has come to if the item counts. */
static struct fold fold_in(struct asl_formula *f, const struct asl_node *node, struct term *slots,
                           struct fold fold)
{
    struct term element = OPERAND(ELEMENT);
    bool largest = node->op == OP_MAX || node->op == OP_ARGMAX;
    if (node->op == OP_ARGMAX || node->op == OP_ARGMIN) {
        struct term key = OPERAND(KEY);
        struct term better =
            largest ? gate(f, OP_LESS, fold.value, key) : gate(f, OP_LESS, key, fold.value);
        fold.winner = choose(f, better.number, element, fold.winner);
        element = key;
    }
    enum asl_op op = node->op == OP_SUM || node->op == OP_AVG ? OP_ADD
                     : node->op == OP_EXISTS                  ? OP_OR
                     : node->op == OP_FORALL                  ? OP_AND
                     : largest                                ? OP_LARGER
                                                              : OP_SMALLER;
    fold.value = gate(f, op, fold.value, element);
    fold.count = gate(f, OP_ADD, fold.count, constant(f, 1));
    return fold;
}

/* An element that is unknown spoils a COUNT. */
static struct fold count_in(struct asl_formula *f, const struct asl_node *node, struct term *slots,
                            struct fold fold)
{
    struct term element = OPERAND(ELEMENT);
    struct asl_node known = {.op = OP_KNOWN, .type = node->type};
    struct term one = element.number && !element.yes
                          ? choose(f, gate(f, OP_KNOWN, element, (struct term){0}).number,
                                   constant(f, 1), constant(f, NAN))
                          : distribute(f, &known, element, (struct term){.value.known = true});
    fold.value = gate(f, OP_ADD, fold.value, one);
    return fold;
}

static struct term run_loop(struct asl_formula *f, const struct asl_node *node, struct term *slots)
{
    struct term set = OPERAND(SET), unknown = fixed(f, node->type, ASL_UNKNOWN);
    if (set.yes || !set.value.known)
        return set.yes ? give_up(f, node->type) : unknown;
    bool extreme = node->op >= OP_MAX && node->op <= OP_ARGMIN,
         largest = node->op == OP_MAX || node->op == OP_ARGMAX;
    struct fold fold = {constant(f, !extreme  ? (double)(node->op == OP_FORALL)
                                    : largest ? -INFINITY
                                              : INFINITY),
                        constant(f, 0), unknown};
    for (size_t i = 0; i < set.value.set->count && f->steps >= 0; i++) {
        slots[node->index] =
            fixed(f, node->routine->variables[node->index].type, set.value.set->items[i]);
        struct term passes = node->operands[FILTER] ? OPERAND(FILTER) : constant(f, 1);
        if (is_fixed(f, passes, 0))
            continue;
        struct fold with =
            node->op == OP_COUNT ? count_in(f, node, slots, fold) : fold_in(f, node, slots, fold);
        fold = (struct fold){choose(f, passes.number, with.value, fold.value),
                             choose(f, passes.number, with.count, fold.count),
                             choose(f, passes.number, with.winner, fold.winner)};
    }
    if (node->operands[KEY])
        return fold.winner;
    if (node->op == OP_AVG)
        return gate(f, OP_DIVIDE, fold.value, fold.count);
    return extreme && (node->operands[FILTER] || !set.value.set->count)
               ? gate(f, OP_FINITE, fold.value, (struct term){0})
               : fold.value;
}

static struct term run_call(struct asl_formula *f, const struct asl_node *node, struct term *slots)
{
    struct term inner[node->operands[0]->routine->variable_count + 1], *next = inner;
    for (const struct asl_node *rest = node->operands[1]; rest; rest = rest->operands[1])
        *next++ = run(f, rest->operands[0], slots);
    return run(f, node->operands[0], inner);
}

static struct term run_choice(struct asl_formula *f, const struct asl_node *node,
                              struct term *slots)
{
    struct term test = OPERAND(0);
    if (is_fixed(f, test, 0) || is_fixed(f, test, 1))
        return OPERAND(is_fixed(f, test, 1) ? 1 : 2);
    struct term yes = OPERAND(1);
    return choose(f, test.number, yes, OPERAND(2));
}

static struct term run_operation(struct asl_formula *f, const struct asl_node *node,
                                 struct term *slots)
{
    struct term a = OPERAND(0), none = {.value.known = true};
    if ((node->op == OP_AND && is_fixed(f, a, 0)) || (node->op == OP_OR && is_fixed(f, a, 1)))
        return a;
    struct term b = node->operands[1] ? OPERAND(1) : none;
    if (a.number && !a.yes)
        return gate(f, node->op, a, b);
    struct term result = distribute(f, node, a, b);
    return node->op == OP_KNOWN ? gate(f, OP_KNOWN, result, none) : result;
}

/* A LET is worked out at each use; the circuit shares the work. */
static struct term run(struct asl_formula *f, const struct asl_node *node, struct term *slots)
{
    if (--f->steps < 0)
        return give_up(f, node->type);
    switch (node->op) {
    case OP_LITERAL:
    case OP_ZERO:
    case OP_TEXT:
        return fixed(f, node->type, node->value);
    case OP_VARIABLE:
        return slots[node->index];
    case OP_LAZY:
    case OP_LET:
        return OPERAND(node->op == OP_LET);
    case OP_CALL:
        return run_call(f, node, slots);
    case OP_IF:
        return run_choice(f, node, slots);
    case OP_GLOBAL:
    case OP_EARLIER:
    case OP_JOIN:
    case OP_FORMAT:
    case OP_PERCENT:
    case OP_UNIQUE:
    case OP_STDEV:
    case OP_COLLECT:
        return give_up(f, node->type);
    default:
        return node->op >= OP_SUM ? run_loop(f, node, slots) : run_operation(f, node, slots);
    }
}

static struct term run_clause(struct asl_formula *f, const struct asl_clause *clause,
                              const void *event)
{
    const struct asl_node *node = f->program->code->nodes.items[clause->entry];
    struct term slots[node->routine->variable_count + 1];
    slots[0] = (struct term){.value = asl_object(event)};
    return run(f, node, slots);
}

const double *asl_formula_add(struct asl_formula *f, const struct asl_pattern *pattern,
                              const void *const *events, size_t count, const void *at)
{
    f->steps = MOST_STEPS;
    struct term sum = constant(f, 0);
    for (size_t i = 0; i < count && f->steps >= 0; i++) {
        struct term place = run_clause(f, &pattern->at, events[i]);
        if (place.yes)
            f->steps = -1;
        if (!place.value.known || place.value.object != at)
            continue;
        struct term holds = run_clause(f, &pattern->condition, events[i]);
        if (!is_fixed(f, holds, 0))
            sum = gate(
                f, OP_ADD, sum,
                choose(f, holds.number, run_clause(f, &pattern->value, events[i]), constant(f, 0)));
    }
    arena_reset(&f->terms);
    if (f->steps < 0)
        return NULL;
    VEC_PUSH(f->results, sum.number);
    return sum.number;
}

bool asl_formula_is_zero(const struct asl_formula *f, const double *result)
{
    return is_fixed(f, (struct term){.number = result}, 0);
}

void asl_formula_finish(struct asl_formula *f)
{
    circuit_prune(&f->circuit, f->results.items, f->results.count);
    arena_free(&f->terms);
}

void asl_formula_run(const struct asl_formula *f)
{
    circuit_run(&f->circuit);
}
