/* Checks and emits the built-in functions and aggregates. */
#include "asl/checker.h"

#include <string.h>

struct builtin {
    const char *name;
    enum asl_op op;
    const char *usage;
};

static const struct builtin builtins[] = {
    {"SUM", OP_SUM, "SUM(e WHERE x IN set)"},
    {"AVG", OP_AVG, "AVG(e WHERE x IN set)"},
    {"STDEV", OP_STDEV, "STDEV(e WHERE x IN set)"},
    {"COUNT", OP_COUNT, "COUNT(set) or COUNT(x WHERE x IN set AND filter)"},
    {"MAX", OP_MAX, "MAX(a, b, ...) or MAX(e WHERE x IN set)"},
    {"MIN", OP_MIN, "MIN(a, b, ...) or MIN(e WHERE x IN set)"},
    {"ARGMAX", OP_ARGMAX, "ARGMAX(e BY key WHERE x IN set)"},
    {"ARGMIN", OP_ARGMIN, "ARGMIN(e BY key WHERE x IN set)"},
    {"EXISTS", OP_EXISTS, "EXISTS(x IN set : test)"},
    {"FORALL", OP_FORALL, "FORALL(x IN set : test)"},
    {"UNIQUE", OP_UNIQUE, "UNIQUE(set)"},
    {"SQRT", OP_SQRT, "SQRT(number)"},
    {"ABS", OP_ABS, "ABS(number)"},
    {"FLOOR", OP_FLOOR, "FLOOR(number)"},
    {"KNOWN", OP_KNOWN, "KNOWN(e)"},
    {"EARLIER", OP_EARLIER, "EARLIER(e)"},
    {"CONTAINS", OP_CONTAINS, "CONTAINS(text, part)"},
};

static const struct builtin *find_builtin(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (!strcasecmp(name, builtins[i].name))
            return &builtins[i];
    return NULL;
}

bool asl_is_builtin(const char *name)
{
    return find_builtin(name) != NULL;
}

bool asl_is_yielding_builtin(const char *name)
{
    const struct builtin *builtin = find_builtin(name);
    return builtin &&
           (builtin->op == OP_EARLIER || builtin->op == OP_CONTAINS || builtin->op == OP_FLOOR);
}

void asl_consider_builtins(struct suggestion *suggestion)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        asl_consider(suggestion, builtins[i].name);
}

static struct asl_node *misused(struct checker *c, const struct expr *expr,
                                const struct builtin *builtin)
{
    ERROR(c, expr->token, "write %s", builtin->usage);
    return NULL;
}

static struct asl_node *emit_unary(struct checker *c, const struct token *at, enum asl_op op,
                                   struct asl_node *operand, struct asl_type type)
{
    return asl_emit(c, at, 1, (struct asl_node){op, .operands = {operand}, .type = type});
}

static struct asl_node *check_set(struct checker *c, const struct expr *expr, const char *role)
{
    struct asl_node *node = asl_check(c, expr);
    if (!node || node->type.set)
        return node;
    ERROR(c, expr->span.first, "%s must be a set, but this is %s", role,
          asl_type_name(c, node->type));
    return NULL;
}

/* A loop that is being put together. */
struct loop {
    const struct token *at;
    enum asl_op op;
    int variable;
    struct asl_node *set, *filter, *element, *key;
};

static struct asl_node *emit_loop(struct checker *c, const struct loop *loop, struct asl_type type)
{
    struct asl_node node = {loop->op,
                            loop->variable,
                            {loop->set, loop->filter, loop->element, loop->key},
                            .type = type};
    return loop->element ? asl_emit(c, loop->at, 1, node) : NULL;
}

static struct asl_node *filtered(struct checker *c, const struct loop *loop, struct asl_node *test)
{
    return loop->filter ? asl_emit_logic(c, loop->at, OP_AND, loop->filter, test) : test;
}

/* The filter becomes part of the test, so that one unknown filter need not spoil the answer. */
static struct asl_node *check_quantifier(struct checker *c, struct loop loop,
                                         const struct expr *expr)
{
    struct asl_type truth = asl_plain_type(ASL_BOOL);
    /* EXISTS(x WHERE x IN set AND filter) has no test of its own. */
    bool bare = loop.op == OP_EXISTS && expr->a->kind == EXPR_NAME &&
                !strcmp(expr->a->token->text, expr->range->variable->text) && c->scope &&
                c->scope->type.kind != ASL_BOOL;
    struct asl_node *test =
        bare ? asl_emit_literal(c, loop.at, truth, 1) : asl_check_as(c, expr->a, truth, "the test");
    if (loop.op == OP_FORALL && loop.filter)
        loop.element = asl_emit_logic(c, loop.at, OP_OR,
                                      asl_emit_logic(c, loop.at, OP_NOT, loop.filter, NULL), test);
    else
        loop.element = filtered(c, &loop, test);
    loop.filter = NULL;
    return emit_loop(c, &loop, truth);
}

static struct asl_node *check_count(struct checker *c, struct loop loop, const struct expr *expr)
{
    struct asl_type number = asl_plain_type(ASL_NUMBER);
    loop.element = asl_check(c, expr->a);
    if (loop.element && asl_is_kind(loop.element, ASL_BOOL)) {
        loop.filter = filtered(c, &loop, loop.element);
        loop.element = asl_emit_literal(c, loop.at, number, 1);
    }
    return emit_loop(c, &loop, number);
}

static struct asl_node *check_collection(struct checker *c, struct loop loop,
                                         const struct expr *expr)
{
    loop.op = OP_COLLECT;
    loop.element = asl_check(c, expr->a);
    if (!loop.element)
        return NULL;
    if (!loop.element->type.set)
        return emit_loop(c, &loop, asl_set_type(loop.element->type));
    ERROR(c, expr->a->span.first, "a set cannot hold sets");
    return NULL;
}

static struct asl_node *emit_unique(struct checker *c, const struct token *at, struct asl_node *set)
{
    return set ? emit_unary(c, at, OP_UNIQUE, set, asl_element_type(set->type)) : NULL;
}

static struct asl_node *check_loop_body(struct checker *c, struct loop loop,
                                        const struct expr *expr)
{
    switch (loop.op) {
    case OP_EXISTS:
    case OP_FORALL:
        return check_quantifier(c, loop, expr);
    case OP_COUNT:
        return check_count(c, loop, expr);
    case OP_COLLECT:
        return check_collection(c, loop, expr);
    case OP_UNIQUE:
        return emit_unique(c, loop.at, check_collection(c, loop, expr));
    case OP_ARGMAX:
    case OP_ARGMIN:
        loop.element = asl_check(c, expr->a);
        loop.key = asl_check_number(c, expr->b, "the key after BY");
        break;
    default:
        loop.element = asl_check_number(c, expr->a, "what is aggregated");
    }
    return loop.element ? emit_loop(c, &loop, loop.element->type) : NULL;
}

static const struct local *bind_element(struct checker *c, const struct token *name,
                                        const struct asl_node *set)
{
    struct asl_type type = set ? asl_element_type(set->type) : asl_plain_type(ASL_NUMBER);
    return asl_bind(c, name, set ? &type : NULL, NULL, c->scope);
}

static struct asl_node *check_loop(struct checker *c, const struct expr *expr, enum asl_op op)
{
    const struct range *range = expr->range;
    const struct local *outer = c->scope;
    struct loop loop = {expr->token, op, .set = check_set(c, range->set, "what follows IN")};
    loop.variable = bind_element(c, range->variable, loop.set)->index;
    if (range->filter)
        loop.filter = asl_check_as(c, range->filter, asl_plain_type(ASL_BOOL), "a filter");
    struct asl_node *node = check_loop_body(c, loop, expr);
    c->scope = outer;
    return node;
}

/* SUM(set) and its like, for a set of numbers. */
static struct asl_node *aggregate_set(struct checker *c, const struct expr *expr,
                                      const struct builtin *builtin, struct asl_node *set)
{
    if (!set)
        return NULL;
    if (!set->type.set || set->type.kind != ASL_NUMBER)
        return misused(c, expr, builtin);
    const struct local *outer = c->scope, *element = bind_element(c, expr->token, set);
    c->scope = outer;
    struct loop loop = {expr->token, builtin->op, element->index, set,
                        .element = asl_emit_local(c, expr->token, element)};
    return emit_loop(c, &loop, element->type);
}

/* Where its guard fails, a value is the infinity that loses against all others. */
static struct asl_node *check_candidate(struct checker *c, const struct expr *expr, enum asl_op op,
                                        bool *zero)
{
    bool guarded = expr->kind == EXPR_GUARD;
    struct asl_node *guard =
        guarded ? asl_check_as(c, expr->a, asl_plain_type(ASL_BOOL), "a guard") : NULL;
    struct asl_node *value = asl_check_number(c, guarded ? expr->b : expr, "each argument");
    *zero = value && value->op == OP_ZERO;
    if (!guarded || !value)
        return value;
    struct asl_node *loser =
        asl_emit_literal(c, expr->token, value->type, op == OP_LARGER ? -INFINITY : INFINITY);
    return asl_emit(
        c, expr->token, 3,
        (struct asl_node){OP_IF, .operands = {guard, value, loser}, .type = value->type});
}

/* MAX or MIN of its arguments. */
static struct asl_node *check_extreme(struct checker *c, const struct item *first, enum asl_op op)
{
    bool all_zero, guarded = first->value->kind == EXPR_GUARD;
    struct asl_node *best = check_candidate(c, first->value, op, &all_zero);
    for (const struct item *item = first->next; item; item = item->next) {
        const struct token *at = item->value->span.first;
        bool zero;
        struct asl_node *next = check_candidate(c, item->value, op, &zero);
        struct asl_type type;
        if (best && next && (all_zero || zero))
            type = zero ? best->type : next->type;
        else if (!asl_agree(c, at, "the arguments", best, next, &type))
            next = NULL;
        best =
            next ? asl_emit(c, at, 2, (struct asl_node){op, .operands = {best, next}, .type = type})
                 : NULL;
        all_zero &= zero;
        guarded &= item->value->kind == EXPR_GUARD;
    }
    return best && guarded ? emit_unary(c, first->value->token, OP_FINITE, best, best->type) : best;
}

static struct asl_node *check_root(struct checker *c, const struct token *at, struct asl_node *node)
{
    if (!node)
        return NULL;
    struct asl_type type = node->type;
    if (type.time % 2 || type.bytes % 2) {
        ERROR(c, at, "%s has no square root; divide it by a unit first", asl_type_name(c, type));
        return NULL;
    }
    type.time /= 2;
    type.bytes /= 2;
    return emit_unary(c, at, OP_SQRT, node, type);
}

static struct asl_node *check_earlier(struct checker *c, const struct expr *call)
{
    const struct expr *argument = call->items.first->value;
    struct asl_node *node = asl_check(c, argument);
    if (node && (node->type.set || node->type.kind == ASL_OBJECT)) {
        ERROR(c, argument->span.first, "EARLIER cannot give %s; put the whole expression inside it",
              asl_type_name(c, node->type));
        return NULL;
    }
    if (!node || !asl_may_read(c, call->token, WORLD_RUN))
        return NULL;
    return emit_unary(c, call->token, OP_EARLIER, node, node->type);
}

static struct asl_node *check_containment(struct checker *c, const struct token *at,
                                          const struct item *first)
{
    struct asl_type text = asl_plain_type(ASL_TEXT);
    struct asl_node *whole = asl_check_as(c, first->value, text, "each argument of CONTAINS");
    return asl_emit_logic(c, at, OP_CONTAINS, whole,
                          asl_check_as(c, first->next->value, text, "each argument of CONTAINS"));
}

static struct asl_node *check_function(struct checker *c, const struct expr *expr,
                                       const struct builtin *builtin)
{
    const struct token *at = expr->token;
    const struct expr *argument = expr->items.first->value;
    const char *role = arena_printf(c->arena, "the argument of %s", builtin->name);
    struct asl_node *node;
    switch (builtin->op) {
    case OP_KNOWN:
        return emit_unary(c, at, OP_KNOWN, asl_check(c, argument), asl_plain_type(ASL_BOOL));
    case OP_EARLIER:
        return check_earlier(c, expr);
    case OP_COUNT:
        return emit_unary(c, at, OP_SIZE, check_set(c, argument, role), asl_plain_type(ASL_NUMBER));
    case OP_UNIQUE:
        return emit_unique(c, at, check_set(c, argument, role));
    case OP_SQRT:
        return check_root(c, at, asl_check_number(c, argument, role));
    case OP_ABS:
    case OP_FLOOR:
        node = asl_check_number(c, argument, role);
        return node ? emit_unary(c, at, builtin->op, node, node->type) : NULL;
    case OP_SUM:
    case OP_AVG:
    case OP_STDEV:
    case OP_MAX:
    case OP_MIN:
        return aggregate_set(c, expr, builtin, asl_check(c, argument));
    default:
        return misused(c, expr, builtin);
    }
}

struct asl_node *asl_check_builtin(struct checker *c, const struct expr *expr)
{
    if (expr->kind == EXPR_SET)
        return check_loop(c, expr, OP_COLLECT);
    if (expr->kind == EXPR_GUARD)
        return check_extreme(c, &(struct item){.value = (struct expr *)expr}, OP_LARGER);
    const struct builtin *builtin = find_builtin(expr->token->text);
    enum asl_op op = builtin->op;
    if (expr->range) {
        bool loops = op != OP_SQRT && op != OP_ABS && op != OP_FLOOR && op != OP_KNOWN &&
                     op != OP_EARLIER && op != OP_CONTAINS;
        bool keyed = op == OP_ARGMAX || op == OP_ARGMIN;
        return loops && keyed == (expr->b != NULL) ? check_loop(c, expr, op)
                                                   : misused(c, expr, builtin);
    }
    const struct item *first = expr->items.first;
    if (op == OP_CONTAINS && expr->items.count == 2)
        return check_containment(c, expr->token, first);
    if ((op == OP_MAX || op == OP_MIN) && first &&
        (first->next || first->value->kind == EXPR_GUARD))
        return check_extreme(c, first, op == OP_MAX ? OP_LARGER : OP_SMALLER);
    return first && !first->next ? check_function(c, expr, builtin) : misused(c, expr, builtin);
}
