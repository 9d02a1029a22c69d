/* Checks and emits literals, operators, IF, LET and texts. */
#include "asl/checker.h"

#include "asl/parser.h"

#include <string.h>

enum { LONGEST_QUOTE = 60 }; /* tokens */

/* After an error no program will come out, so nodes only carry their types upwards. */
struct asl_node *asl_emit(struct checker *c, const struct token *at, int needed,
                          struct asl_node node)
{
    for (int i = 0; i < needed; i++)
        if (!node.operands[i])
            return NULL;
    node.routine = c->current->routine;
    struct asl_node *kept = arena_copy(&c->program->code->arena, &node, sizeof node);
    if (c->messages->list.count || asl_add_node(c->program, kept, &c->error) == 0)
        return kept;
    ERROR(c, at, "%s", c->error.text);
    c->messages->stopped = true;
    return NULL;
}

struct asl_node *asl_emit_literal(struct checker *c, const struct token *at, struct asl_type type,
                                  double number)
{
    struct asl_value value = {.known = true, .number = number};
    return asl_emit(c, at, 0, (struct asl_node){OP_LITERAL, .type = type, .value = value});
}

struct asl_node *asl_emit_local(struct checker *c, const struct token *at,
                                const struct local *local)
{
    if (local->broken)
        return NULL;
    return asl_emit(c, at, 0,
                    (struct asl_node){local->definition ? OP_LAZY : OP_VARIABLE,
                                      local->index,
                                      {local->definition},
                                      .type = local->type});
}

struct asl_node *asl_emit_logic(struct checker *c, const struct token *at, enum asl_op op,
                                struct asl_node *a, struct asl_node *b)
{
    return asl_emit(c, at, op == OP_NOT ? 1 : 2,
                    (struct asl_node){op, .operands = {a, b}, .type = asl_plain_type(ASL_BOOL)});
}

/* The advice for a number that lacks the unit which the other side has. */
static const char *unit_hint(const struct asl_node *node, struct asl_type wanted)
{
    if (node->op != OP_LITERAL || !asl_is_kind(node, ASL_NUMBER) || node->type.time ||
        node->type.bytes || wanted.set)
        return "";
    if (wanted.time == 1 && wanted.bytes == 0)
        return "; give the number a unit such as s or ms";
    return wanted.time == 0 && wanted.bytes == 1 ? "; give the number a unit such as B or KiB" : "";
}

struct asl_node *asl_check_as(struct checker *c, const struct expr *expr, struct asl_type type,
                              const char *role)
{
    struct asl_node *node = asl_check(c, expr);
    if (!node || asl_fits(c, node, type))
        return node;
    ERROR(c, expr->span.first, "%s must be %s, but this is %s%s", role, asl_type_name(c, type),
          asl_type_name(c, node->type), unit_hint(node, type));
    return NULL;
}

struct asl_node *asl_check_number(struct checker *c, const struct expr *expr, const char *role)
{
    struct asl_node *node = asl_check(c, expr);
    if (!node || asl_is_kind(node, ASL_NUMBER))
        return node;
    ERROR(c, expr->span.first, "%s must be a number, but this is %s", role,
          asl_type_name(c, node->type));
    return NULL;
}

bool asl_agree(struct checker *c, const struct token *at, const char *what,
               const struct asl_node *a, const struct asl_node *b, struct asl_type *type)
{
    if (!a || !b)
        return false;
    if (asl_unify(c, a, b, type))
        return true;
    ERROR(c, at, "%s must agree, but they are %s and %s%s%s", what, asl_type_name(c, a->type),
          asl_type_name(c, b->type), unit_hint(a, b->type), unit_hint(b, a->type));
    return false;
}

static struct asl_node *check_number(struct checker *c, const struct token *token)
{
    struct asl_type type = {ASL_NUMBER, false, token->time, token->bytes, -1};
    if (token->number != 0 || token->has_unit)
        return asl_emit_literal(c, token, type, token->number);
    return asl_emit(c, token, 0, (struct asl_node){OP_ZERO, .type = type, .value = asl_number(0)});
}

static const char *role_at(struct checker *c, const char *part, const struct token *sign)
{
    return arena_printf(c->arena, "%s of '%s'", part, sign->text);
}

static struct asl_node *check_unary(struct checker *c, const struct expr *expr)
{
    const char *role = role_at(c, "the operand", expr->token);
    if (expr->token->code == TOKEN_NOT)
        return asl_emit_logic(c, expr->token, OP_NOT,
                              asl_check_as(c, expr->a, asl_plain_type(ASL_BOOL), role), NULL);
    struct asl_node *a = asl_check_number(c, expr->a, role);
    if (!a || a->op == OP_ZERO)
        return a;
    return asl_emit(c, expr->token, 1,
                    (struct asl_node){OP_NEGATE, .operands = {a}, .type = a->type});
}

static struct asl_node *check_logic(struct checker *c, const struct expr *expr, enum asl_op op)
{
    const char *role = role_at(c, "each side", expr->token);
    struct asl_node *a = asl_check_as(c, expr->a, asl_plain_type(ASL_BOOL), role);
    struct asl_node *b = asl_check_as(c, expr->b, asl_plain_type(ASL_BOOL), role);
    return asl_emit_logic(c, expr->token, op, a, b);
}

static struct asl_node *check_equality(struct checker *c, const struct expr *expr, enum asl_op op)
{
    struct asl_node *a = asl_check(c, expr->a), *b = asl_check(c, expr->b);
    struct asl_type type;
    if (!asl_agree(c, expr->token, role_at(c, "the sides", expr->token), a, b, &type))
        return NULL;
    if (type.set) {
        ERROR(c, expr->token, "sets cannot be compared");
        return NULL;
    }
    if (type.kind != ASL_TEXT && type.kind != ASL_OBJECT)
        return asl_emit_logic(c, expr->token, op, a, b);
    struct asl_node *same =
        asl_emit_logic(c, expr->token, type.kind == ASL_TEXT ? OP_SAME_TEXT : OP_SAME_OBJECT, a, b);
    return op == OP_EQUAL ? same : asl_emit_logic(c, expr->token, OP_NOT, same, NULL);
}

static struct asl_node *check_arithmetic(struct checker *c, const struct expr *expr, enum asl_op op)
{
    const struct token *sign = expr->token;
    const char *role = role_at(c, "each side", sign);
    struct asl_node *a = asl_check_number(c, expr->a, role);
    struct asl_node *b = asl_check_number(c, expr->b, role);
    if (!a || !b)
        return NULL;
    struct asl_type type = a->type;
    if (op == OP_MULTIPLY || op == OP_DIVIDE
            ? asl_scale(c, sign, &type, b->type, op == OP_MULTIPLY ? 1 : -1) < 0
            : !asl_agree(c, sign, role_at(c, "the sides", sign), a, b, &type))
        return NULL;
    if (sign->code == '>' || sign->code == TOKEN_AT_LEAST)
        return asl_emit(c, sign, 2,
                        (struct asl_node){op, .operands = {b, a}, .type = asl_plain_type(ASL_BOOL),
                                          .mirrored = true});
    if (op == OP_LESS || op == OP_AT_MOST)
        return asl_emit_logic(c, sign, op, a, b);
    return asl_emit(c, sign, 2, (struct asl_node){op, .operands = {a, b}, .type = type});
}

static struct asl_node *check_binary(struct checker *c, const struct expr *expr)
{
    static const struct {
        int code;
        enum asl_op op;
        struct asl_node *(*check)(struct checker *, const struct expr *, enum asl_op);
    } operators[] = {
        {TOKEN_AND, OP_AND, check_logic},
        {TOKEN_OR, OP_OR, check_logic},
        {TOKEN_EQUAL, OP_EQUAL, check_equality},
        {TOKEN_UNEQUAL, OP_UNEQUAL, check_equality},
        {'<', OP_LESS, check_arithmetic},
        {'>', OP_LESS, check_arithmetic},
        {TOKEN_AT_MOST, OP_AT_MOST, check_arithmetic},
        {TOKEN_AT_LEAST, OP_AT_MOST, check_arithmetic},
        {'+', OP_ADD, check_arithmetic},
        {'-', OP_SUBTRACT, check_arithmetic},
        {'*', OP_MULTIPLY, check_arithmetic},
        {'/', OP_DIVIDE, check_arithmetic},
    };
    size_t i = 0;
    while (i + 1 < COUNT_OF(operators) && operators[i].code != expr->token->code)
        i++;
    return operators[i].check(c, expr, operators[i].op);
}

static struct asl_node *check_if(struct checker *c, const struct expr *expr)
{
    struct asl_node *test = asl_check_as(c, expr->a, asl_plain_type(ASL_BOOL), "the test of IF");
    struct asl_node *yes = asl_check(c, expr->b), *no = asl_check(c, expr->c);
    struct asl_type type;
    if (!asl_agree(c, expr->c->span.first, "the branches of IF", yes, no, &type))
        return NULL;
    return asl_emit(c, expr->token, 3,
                    (struct asl_node){OP_IF, .operands = {test, yes, no}, .type = type});
}

void asl_check_lets(struct checker *c, struct list lets, const struct local *boundary)
{
    for (const struct item *item = lets.first; item; item = item->next) {
        struct asl_node *node = asl_check(c, item->value);
        asl_bind(c, item->name, node ? &node->type : NULL, node, boundary);
    }
}

static struct asl_node *check_let(struct checker *c, const struct expr *expr)
{
    const struct local *outer = c->scope;
    asl_check_lets(c, expr->items, outer);
    struct asl_node *body = asl_check(c, expr->a);
    for (const struct local *local = c->scope; local != outer && body; local = local->outer)
        body = asl_emit(
            c, local->name, 2,
            (struct asl_node){OP_LET, local->index, {local->definition, body}, .type = body->type});
    c->scope = outer;
    return body;
}

static struct asl_node *emit_text(struct checker *c, const struct token *at, enum asl_op op,
                                  struct asl_node *a, struct asl_node *b)
{
    return asl_emit(c, at, op == OP_JOIN ? 2 : 1,
                    (struct asl_node){op, .operands = {a, b}, .type = asl_plain_type(ASL_TEXT)});
}

/* Takes all the characters up to the next placeholder. */
static struct asl_node *check_characters(struct checker *c, const struct token *at,
                                         const struct item **part)
{
    size_t size = 1;
    for (const struct item *item = *part; item && item->name; item = item->next)
        size += strlen(item->name->text);
    char *text = arena_alloc(&c->program->code->arena, size), *end = text;
    for (; *part && (*part)->name; *part = (*part)->next)
        end = stpcpy(end, (*part)->name->text);
    return asl_emit(
        c, at, 0,
        (struct asl_node){OP_TEXT, .type = asl_plain_type(ASL_TEXT), .value = asl_text(text)});
}

struct asl_node *asl_check_shown(struct checker *c, const struct expr *expr)
{
    struct asl_node *node = asl_check(c, expr);
    if (!node || (!node->type.set && node->type.kind != ASL_OBJECT))
        return node;
    ERROR(c, expr->span.first, "a text cannot show %s; show %s", asl_type_name(c, node->type),
          node->type.set ? "its COUNT or another aggregate" : "one of its attributes");
    return NULL;
}

static struct asl_node *check_placeholder(struct checker *c, const struct item **part)
{
    const struct expr *expr = (*part)->value;
    *part = (*part)->next;
    return emit_text(c, expr->span.first, OP_FORMAT, asl_check_shown(c, expr), NULL);
}

static struct asl_node *check_text(struct checker *c, const struct expr *expr)
{
    const struct item *part = expr->items.first;
    struct asl_node *text = NULL;
    for (bool first = true; first || part; first = false) {
        struct asl_node *next = part && part->value ? check_placeholder(c, &part)
                                                    : check_characters(c, expr->token, &part);
        text = first ? next : emit_text(c, expr->token, OP_JOIN, text, next);
    }
    return text;
}

static struct asl_node *join_words(struct checker *c, const struct token *at, struct asl_node *text,
                                   const char *words)
{
    struct asl_value value = asl_text(arena_strdup(&c->program->code->arena, words));
    struct asl_node *next = asl_emit(
        c, at, 0, (struct asl_node){OP_TEXT, .type = asl_plain_type(ASL_TEXT), .value = value});
    return text ? emit_text(c, at, OP_JOIN, text, next) : next;
}

static struct asl_node *join_value(struct checker *c, const struct token *at, struct asl_node *text,
                                   const char *before, const struct expr *expr)
{
    struct asl_node *value = asl_check(c, expr);
    if (value && !asl_is_kind(value, ASL_TEXT) && !asl_fits(c, value, asl_plain_type(ASL_NUMBER)))
        ERROR(c, expr->span.first, "a value to try must be TEXT or a plain NUMBER, but this is %s",
              asl_type_name(c, value->type));
    return emit_text(c, at, OP_JOIN, join_words(c, at, text, before),
                     emit_text(c, at, OP_FORMAT, value, NULL));
}

struct asl_node *asl_check_settings(struct checker *c, const struct expr *expr)
{
    if (expr->kind != EXPR_SETTINGS) {
        ERROR(c, expr->span.first, "write TUNE: VARIABLE IN {value, value, ...}");
        return NULL;
    }
    struct asl_node *text = NULL;
    for (const struct item *setting = expr->items.first; setting; setting = setting->next) {
        const struct token *at = setting->name;
        const struct item *first = expr->items.first;
        while (strcmp(first->name->text, at->text) != 0)
            first = first->next;
        if (first != setting)
            ERROR(c, at, "this TUNE already has values for %s", at->text);
        text = join_words(c, at, text, arena_printf(c->arena, "%s%s", text ? "\n" : "", at->text));
        for (const struct item *with = setting->value->items.first; with; with = with->next) {
            text = join_words(c, at, text, arena_printf(c->arena, "\v%s", with->name->text));
            if (with->value)
                text = join_value(c, at, text, "=", with->value);
        }
        for (const struct item *part = setting->parts.first; part; part = part->next)
            text = join_value(c, at, text, "\t", part->value);
    }
    return text;
}

/* A declared function hides a property or a pattern of its name. */
static struct asl_node *check_named(struct checker *c, const struct expr *expr)
{
    const char *name = expr->token->text;
    if (asl_is_builtin(name) && !asl_is_yielding_builtin(name))
        return asl_check_builtin(c, expr);
    if (asl_lookup(c, SPACE_FUNCTION, name))
        return asl_check_call(c, expr);
    if (asl_is_application(c, expr))
        return asl_check_application(c, expr);
    return asl_is_builtin(name) ? asl_check_builtin(c, expr) : asl_check_call(c, expr);
}

static struct asl_node *check_kind(struct checker *c, const struct expr *expr)
{
    const struct token *token = expr->token;
    switch (expr->kind) {
    case EXPR_NUMBER:
        return check_number(c, token);
    case EXPR_TRUTH:
        return asl_emit_literal(c, token, asl_plain_type(ASL_BOOL), token->code == TOKEN_TRUE);
    case EXPR_NAME:
        return asl_check_name(c, expr);
    case EXPR_ATTRIBUTE:
        return asl_check_attribute(c, expr);
    case EXPR_UNARY:
        return check_unary(c, expr);
    case EXPR_BINARY:
        return check_binary(c, expr);
    case EXPR_IF:
        return check_if(c, expr);
    case EXPR_LET:
        return check_let(c, expr);
    case EXPR_CALL:
    case EXPR_AGGREGATE:
        return check_named(c, expr);
    case EXPR_SET:
    case EXPR_GUARD:
        return asl_check_builtin(c, expr);
    case EXPR_TEXT:
        return check_text(c, expr);
    case EXPR_PERCENT:
        return emit_text(c, token, OP_PERCENT,
                         asl_check_as(c, expr->a, asl_plain_type(ASL_NUMBER), "a percentage"),
                         NULL);
    case EXPR_SETTINGS:
        ERROR(c, token,
              "only TUNE takes a list of values; write EXISTS(x IN set : test), or join "
              "comparisons with OR");
        break;
    case EXPR_LABEL:
        ERROR(c, token, "a label stands only at the start of a CONDITION, or after one of its ORs");
        break;
    }
    return NULL;
}

struct asl_node *asl_check(struct checker *c, const struct expr *expr)
{
    if (c->depth == ASL_MAX_DEPTH) {
        ERROR(c, expr->token, ASL_TOO_DEEP, ASL_MAX_DEPTH);
        c->messages->stopped = true;
    }
    if (c->messages->stopped)
        return NULL;
    c->depth++;
    struct asl_node *node = check_kind(c, expr);
    c->depth--;
    if (node && asl_is_kind(node, ASL_BOOL) && expr->span.last - expr->span.first < LONGEST_QUOTE)
        node->source = asl_span_text(expr->span, &c->program->code->arena);
    return node;
}
