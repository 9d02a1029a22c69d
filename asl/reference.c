/* Checks and emits the uses of what is declared: names, attributes and functions. */
#include "asl/checker.h"

#include <string.h>

/* Notes that the current declaration reads `name`, itself or in the function `through`. */
static void note_read(struct checker *c, const struct token *at, enum world world, const char *name,
                      const char *through)
{
    enum declaration_kind kind = c->current->syntax->kind;
    const char *rule = NULL;
    if (kind == DECLARE_CONST || kind == DECLARE_OVERRIDE)
        rule = "a constant cannot depend on measurements";
    else if (kind == DECLARE_PATTERN && world == WORLD_RUN)
        rule = "a pattern can read only the attributes of events";
    else if ((kind == DECLARE_PROPERTY || kind == DECLARE_TEMPLATE) && world == WORLD_EVENTS)
        rule = "a property can read events only through a pattern";
    else if (kind == DECLARE_FIGURE && world == WORLD_EVENTS)
        rule = "a figure can read events only through a pattern";
    if (rule)
        ERROR(c, at, "%s, but %s reads '%s'", rule, through ? through : "this", name);
    else if (!c->current->reads[world])
        c->current->reads[world] = name;
}

bool asl_may_read(struct checker *c, const struct token *at, enum world world)
{
    size_t errors = c->messages->list.count;
    note_read(c, at, world, at->text, NULL);
    return c->messages->list.count == errors;
}

static struct asl_node *emit_call(struct checker *c, const struct token *at,
                                  const struct definition *callee, struct asl_node *arguments)
{
    if (!callee->typed)
        return NULL;
    if (callee->syntax->kind == DECLARE_CONST && callee->body &&
        (callee->body->op == OP_LITERAL || callee->body->op == OP_ZERO))
        return asl_emit_literal(c, at, callee->type, callee->body->value.number);
    return asl_emit(
        c, at, 0,
        (struct asl_node){OP_CALL, .operands = {callee->body, arguments}, .type = callee->type});
}

static void report_unknown_name(struct checker *c, const struct token *name)
{
    struct suggestion suggestion = {.wrong = name->text};
    for (const struct local *local = c->scope; local; local = local->outer) {
        if (local->type.kind == ASL_OBJECT && !local->type.set &&
            asl_lookup_attribute(c, local->type.index, name->text)) {
            suggestion.best = arena_printf(c->arena, "%s.%s", local->name->text, name->text);
            suggestion.distance = 0;
            break;
        }
        asl_consider(&suggestion, local->name->text);
    }
    asl_consider_space(c, &suggestion, SPACE_VALUE);
    if (!suggestion.best &&
        (asl_lookup(c, SPACE_FUNCTION, name->text) || asl_lookup(c, SPACE_PROPERTY, name->text)))
        suggestion.best = arena_printf(c->arena, "%s(...)", name->text);
    asl_report_unknown(c, name, "unknown name", &suggestion);
}

struct asl_node *asl_check_name(struct checker *c, const struct expr *expr)
{
    const struct token *name = expr->token;
    for (const struct local *local = c->scope; local; local = local->outer)
        if (!strcmp(local->name->text, name->text))
            return asl_emit_local(c, name, local);
    const struct symbol *symbol = asl_lookup(c, SPACE_VALUE, name->text);
    if (!symbol) {
        report_unknown_name(c, name);
        return NULL;
    }
    struct definition *d = symbol->definition;
    if (d->syntax->kind == DECLARE_ENUM)
        return asl_emit_literal(c, name, d->type, symbol->index);
    if (d->syntax->kind == DECLARE_CONST)
        return asl_define(c, d, name) ? emit_call(c, name, d, NULL) : NULL;
    if (!d->typed || !asl_may_read(c, name, WORLD_RUN))
        return NULL;
    return asl_emit(c, name, 0, (struct asl_node){OP_GLOBAL, d->index, .type = d->type});
}

static void report_unknown_attribute(struct checker *c, int class, const struct token *name)
{
    struct suggestion suggestion = {.wrong = name->text};
    const struct asl_class *classes = c->program->classes;
    bool place = false;
    for (int ancestor = class; ancestor >= 0; ancestor = classes[ancestor].parent)
        asl_consider_space(c, &suggestion, SPACE_ATTRIBUTE + ancestor);
    for (size_t i = 0; i < c->program->class_count; i++)
        place |= classes[i].place >= 0 && asl_is_a(c->program, class, classes[i].place);
    if (place)
        asl_consider_space(c, &suggestion, SPACE_PATTERN);
    asl_report_unknown(c, name, arena_printf(c->arena, "%s has no attribute", classes[class].name),
                       &suggestion);
}

int asl_resolve_attribute(struct checker *c, int class, const struct token *name)
{
    const struct symbol *symbol = asl_lookup_attribute(c, class, name->text);
    if (symbol)
        return symbol->broken ? -1 : symbol->index;
    symbol = c->program->classes[class].event ? NULL : asl_lookup(c, SPACE_PATTERN, name->text);
    if (symbol) {
        const struct asl_attribute *attribute = &c->program->attributes[symbol->index];
        if (!asl_define(c, symbol->definition, name) || attribute->owner < 0)
            return -1;
        if (asl_is_a(c->program, class, attribute->owner))
            return symbol->index;
    }
    if (!asl_is_doubtful(c, name->text))
        report_unknown_attribute(c, class, name);
    return -1;
}

struct asl_node *asl_check_attribute(struct checker *c, const struct expr *expr)
{
    const struct token *name = expr->token;
    struct asl_node *owner = asl_check(c, expr->a);
    if (!owner)
        return NULL;
    if (!asl_is_kind(owner, ASL_OBJECT)) {
        ERROR(c, name, "%s has no attributes%s", asl_type_name(c, owner->type),
              owner->type.set ? "; use an aggregate such as SUM(... WHERE x IN set)" : "");
        return NULL;
    }
    int class = owner->type.index, index = asl_resolve_attribute(c, class, name);
    if (index < 0 ||
        !asl_may_read(c, name, c->program->classes[class].event ? WORLD_EVENTS : WORLD_RUN))
        return NULL;
    return asl_emit(c, name, 1,
                    (struct asl_node){
                        OP_ATTRIBUTE, index, {owner}, .type = c->program->attributes[index].type});
}

bool asl_check_arity(struct checker *c, const struct expr *call, const struct declaration *callee)
{
    const struct token *name = call->token;
    int count = callee->parameters.count;
    if (call->range)
        ERROR(c, name, "'%s' is not an aggregate", name->text);
    else if (call->items.count != count)
        ERROR(c, name, "'%s' takes %d argument%s, not %d", name->text, count, count == 1 ? "" : "s",
              call->items.count);
    return !call->range && call->items.count == count;
}

void asl_inherit_reads(struct checker *c, const struct token *at, const struct definition *callee)
{
    for (enum world world = 0; world < WORLDS; world++)
        if (callee->reads[world])
            note_read(c, at, world, callee->reads[world], arena_printf(c->arena, "'%s'", at->text));
}

/* Returns the function if the call has the right form for it. */
static struct definition *find_callee(struct checker *c, const struct expr *call)
{
    const struct token *name = call->token;
    const struct symbol *symbol = asl_lookup(c, SPACE_FUNCTION, name->text);
    if (!symbol && asl_lookup(c, SPACE_TEMPLATE, name->text)) {
        ERROR(c, name, "'%s' is a template; write PROPERTY Name(Class x) = %s(...);", name->text,
              name->text);
        return NULL;
    }
    if (!symbol) {
        struct suggestion suggestion = {.wrong = name->text};
        asl_consider_space(c, &suggestion, SPACE_FUNCTION);
        asl_consider_space(c, &suggestion, SPACE_PROPERTY);
        asl_consider_space(c, &suggestion, SPACE_PATTERN);
        asl_consider_builtins(&suggestion);
        asl_consider_clauses(&suggestion);
        asl_report_unknown(c, name, "unknown function", &suggestion);
        return NULL;
    }
    bool usable = asl_check_arity(c, call, symbol->definition->syntax) &&
                  asl_define(c, symbol->definition, name) && !c->messages->stopped;
    return usable ? symbol->definition : NULL;
}

struct asl_node *asl_check_argument(struct checker *c, const struct definition *callee, int index,
                                    const struct expr *expr)
{
    const struct local *parameter = callee->parameters;
    while (parameter->index != index)
        parameter = parameter->outer;
    if (parameter->broken)
        return asl_check(c, expr);
    return asl_check_as(
        c, expr, parameter->type,
        arena_printf(c->arena, "'%s' of '%s'", parameter->name->text, callee->syntax->name->text));
}

struct asl_node *asl_check_call(struct checker *c, const struct expr *expr)
{
    const struct definition *callee = find_callee(c, expr);
    if (!callee) {
        for (const struct item *item = expr->items.first; item; item = item->next)
            asl_check(c, item->value);
        return NULL;
    }
    struct asl_node **values = arena_alloc(c->arena, (size_t)expr->items.count * sizeof *values);
    int count = 0;
    for (const struct item *item = expr->items.first; item; item = item->next, count++)
        values[count] = asl_check_argument(c, callee, count, item->value);
    struct asl_node *arguments = NULL;
    while (count-- > 0)
        arguments = asl_emit(c, expr->token, 1,
                             (struct asl_node){OP_ARGUMENT, .operands = {values[count], arguments},
                                               .type = asl_plain_type(ASL_NUMBER)});
    asl_inherit_reads(c, expr->token, callee);
    return emit_call(c, expr->token, callee, arguments);
}
