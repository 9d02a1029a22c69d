/* Checks and emits properties and patterns that are applied to an object: P(x), and CLAUSE(P(x)).
 */
#include "asl/checker.h"

#include <string.h>
#include <strings.h>

struct application {
    const struct token *at;
    struct definition *callee;
    const struct local *subject;
};

static struct definition *applied(const struct checker *c, const struct expr *call)
{
    if (call->kind != EXPR_CALL && call->kind != EXPR_AGGREGATE)
        return NULL;
    const char *name = call->token->text;
    const struct symbol *symbol = asl_lookup(c, SPACE_PROPERTY, name);
    symbol = symbol ? symbol : asl_lookup(c, SPACE_PATTERN, name);
    return symbol && !strcmp(symbol->definition->syntax->name->text, name) ? symbol->definition
                                                                           : NULL;
}

bool asl_is_application(const struct checker *c, const struct expr *call)
{
    return applied(c, call) || asl_has_rule(DECLARE_PROPERTY, call->token->text);
}

static int subject_of(const struct checker *c, const struct definition *d)
{
    return d->syntax->kind == DECLARE_PATTERN ? c->program->patterns[d->index].subject
                                              : c->program->properties[d->index].subject;
}

static struct asl_node *emit_clause(struct checker *c, const struct application *use,
                                    const struct definition *d, const char *clause)
{
    struct asl_node *body = asl_clause_node(d, clause);
    struct asl_node *arguments = asl_emit(
        c, use->at, 1,
        (struct asl_node){OP_ARGUMENT, .operands = {asl_emit_local(c, use->at, use->subject)},
                          .type = asl_plain_type(ASL_NUMBER)});
    if (!body)
        return NULL;
    return asl_emit(
        c, use->at, 2,
        (struct asl_node){OP_CALL, .operands = {body, arguments}, .type = body->type,
                          .source = arena_strdup(&c->program->code->arena, d->syntax->name->text)});
}

/* The property that `d` refines, if it is about the subject's class. That is told from the syntax,
 * since a parent about another class may itself apply its refinements. */
static struct definition *parent_for(const struct checker *c, const struct application *use,
                                     const struct definition *d)
{
    if (!d->parent)
        return NULL;
    const struct token *name = d->parent->syntax->parameters.first->type.names.first;
    const struct symbol *class = asl_lookup(c, SPACE_TYPE, name->text);
    return class && asl_is_a(c->program, use->subject->type.index, class->definition->index)
               ? d->parent
               : NULL;
}

/* `link` stands for `d` in the path of a circle. */
static bool define_parents(struct checker *c, const struct application *use,
                           const struct definition *d)
{
    struct definition *parent = parent_for(c, use, d);
    if (!parent)
        return true;
    struct definition *link = arena_alloc(c->arena, sizeof *link);
    *link = (struct definition){.syntax = d->syntax, .user = c->current};
    c->current = link;
    bool defined = asl_define(c, parent, use->at) && define_parents(c, use, parent);
    c->current = link->user;
    return defined;
}

static struct asl_node *emit_conditions(struct checker *c, const struct application *use,
                                        const struct definition *d)
{
    const struct definition *parent = parent_for(c, use, d);
    if (!parent)
        return emit_clause(c, use, d, "CONDITION");
    struct asl_node *above = emit_conditions(c, use, parent);
    return asl_emit_logic(c, use->at, OP_AND, above, emit_clause(c, use, d, "CONDITION"));
}

/* A property holds only where those that it refines do, as far as they are about the same class. */
static struct asl_node *emit_holding(struct checker *c, const struct application *use)
{
    return define_parents(c, use, use->callee) ? emit_conditions(c, use, use->callee) : NULL;
}

static struct asl_node *emit_if_holding(struct checker *c, const struct application *use,
                                        struct asl_node *value)
{
    if (!value)
        return NULL;
    struct asl_node *holds = emit_holding(c, use),
                    *none = asl_emit_literal(c, use->at, value->type, 0);
    return asl_emit(
        c, use->at, 3,
        (struct asl_node){OP_IF, .operands = {holds, value, none}, .type = value->type});
}

static struct asl_node *emit_use(struct checker *c, const struct application *use,
                                 const struct token *clause)
{
    const struct definition *d = use->callee;
    if (!clause && d->syntax->kind == DECLARE_PATTERN)
        return emit_if_holding(c, use, emit_clause(c, use, d, "VALUE"));
    if (!clause || !strcasecmp(clause->text, "CONDITION"))
        return emit_holding(c, use);
    bool confidence = !strcasecmp(clause->text, "CONFIDENCE"),
         given = asl_find_clause(d->block, clause->text);
    if (!given && confidence && d->syntax->kind == DECLARE_PROPERTY)
        return emit_if_holding(c, use, asl_emit_literal(c, clause, asl_plain_type(ASL_NUMBER), 1));
    if (!given && !d->faulty)
        ERROR(c, clause, "'%s' has no %s clause", use->at->text, clause->text);
    struct asl_node *value = emit_clause(c, use, d, clause->text);
    return confidence || !strcasecmp(clause->text, "SEVERITY") ? emit_if_holding(c, use, value)
                                                               : value;
}

/* The argument is bound like a LET, since several clauses take it. */
static struct asl_node *apply(struct checker *c, const struct expr *call, struct definition *callee,
                              const struct token *clause)
{
    struct application use = {.at = call->token, .callee = callee};
    if (!asl_check_arity(c, call, use.callee->syntax) || !asl_define(c, use.callee, use.at) ||
        c->messages->stopped || subject_of(c, use.callee) < 0)
        return NULL;
    struct asl_type type = asl_object_type(subject_of(c, use.callee));
    struct asl_node *argument =
        asl_check_as(c, call->items.first->value, type,
                     arena_printf(c->arena, "the subject of '%s'", use.at->text));
    if (!argument)
        return NULL;
    asl_inherit_reads(c, use.at, use.callee);
    const struct local *outer = c->scope;
    use.subject = asl_bind(c, use.at, &type, argument, outer);
    c->scope = outer;
    struct asl_node *body = emit_use(c, &use, clause);
    return body ? asl_emit(c, use.at, 2,
                           (struct asl_node){
                               OP_LET, use.subject->index, {argument, body}, .type = body->type})
                : NULL;
}

struct asl_node *asl_check_application(struct checker *c, const struct expr *call)
{
    struct definition *callee = applied(c, call);
    if (callee)
        return apply(c, call, callee, NULL);
    const struct expr *inner = call->items.count == 1 ? call->items.first->value : NULL;
    callee = inner ? applied(c, inner) : NULL;
    if (callee)
        return apply(c, inner, callee, call->token);
    if (!inner || asl_check(c, inner))
        ERROR(c, call->token, "write %s(Property(subject))", call->token->text);
    return NULL;
}
