/* The second pass: the expressions of constants, functions, patterns, figures and properties. */
#include "asl/checker.h"

#include "asl/parser.h"

#include <string.h>

enum clause_type {
    TRUTH,
    SHARE,
    QUANTITY,
    WORDS,
    SETTINGS,
    RANK_SET,
    PLACE_OBJECT,
    CAUSE_OBJECT,
    PLACED_EVENT
};

struct clause_rule {
    const char *name;
    enum clause_type type;
    bool required;
    size_t offset; /* of the clause in its pattern, figure or property */
};

/* CONDITION is first in each, for the other clauses see its labels. */
static const struct clause_rule pattern_rules[] = {
    {"CONDITION", TRUTH, false, offsetof(struct asl_pattern, condition)},
    {"VALUE", QUANTITY, true, offsetof(struct asl_pattern, value)},
    {"CAUSE", PLACED_EVENT, false, offsetof(struct asl_pattern, cause)},
    {0},
};

static const struct clause_rule figure_rules[] = {
    {"CONDITION", TRUTH, false, offsetof(struct asl_figure, condition)},
    {"VALUE", QUANTITY, false, offsetof(struct asl_figure, value)},
    {"SHARE", SHARE, false, offsetof(struct asl_figure, share)},
    {"TITLE", WORDS, false, offsetof(struct asl_figure, title)},
    {"GROUP", WORDS, false, offsetof(struct asl_figure, group)},
    {"ADVICE", WORDS, false, offsetof(struct asl_figure, advice)},
    {"SUPERSEDED", TRUTH, false, offsetof(struct asl_figure, superseded)},
    {0},
};

static const struct clause_rule property_rules[] = {
    {"CONDITION", TRUTH, true, offsetof(struct asl_property, condition)},
    {"CONFIDENCE", SHARE, false, offsetof(struct asl_property, confidence)},
    {"SEVERITY", SHARE, false, offsetof(struct asl_property, severity)},
    {"RANKS", RANK_SET, false, offsetof(struct asl_property, ranks)},
    {"PLACE", PLACE_OBJECT, false, offsetof(struct asl_property, place)},
    {"CAUSE", CAUSE_OBJECT, false, offsetof(struct asl_property, cause)},
    {"ADVICE", WORDS, false, offsetof(struct asl_property, advice)},
    {"SUPERSEDED", TRUTH, false, offsetof(struct asl_property, superseded)},
    {"TUNE", SETTINGS, false, offsetof(struct asl_property, tune)},
    {0},
};

_Static_assert(COUNT_OF(property_rules) == MOST_CLAUSES + 1,
               "a definition has room for each clause");

/* Its index among the rules, or -1. */
static int find_rule(enum declaration_kind kind, const char *clause)
{
    const struct clause_rule *rules = kind == DECLARE_PATTERN ? pattern_rules : property_rules;
    for (int i = 0; rules[i].name; i++)
        if (!strcasecmp(rules[i].name, clause))
            return i;
    return -1;
}

bool asl_has_rule(enum declaration_kind kind, const char *clause)
{
    return find_rule(kind, clause) >= 0;
}

void asl_consider_clauses(struct suggestion *suggestion)
{
    for (const struct clause_rule *rule = property_rules; rule->name; rule++)
        asl_consider(suggestion, rule->name);
}

struct asl_node *asl_clause_node(const struct definition *definition, const char *clause)
{
    int index = find_rule(definition->syntax->kind, clause);
    return index < 0 ? NULL : definition->clauses[index];
}

static struct asl_clause make_clause(struct checker *c, const struct asl_node *node,
                                     const struct expr *expr)
{
    if (!node)
        return (struct asl_clause){.entry = -1};
    return (struct asl_clause){.entry = node->id,
                               .type = node->type,
                               .source = asl_span_text(expr->span, &c->program->code->arena)};
}

static int needed_class(struct checker *c, const char *name, const struct token *at)
{
    const struct symbol *symbol = asl_lookup(c, SPACE_TYPE, name);
    if (symbol && symbol->definition->syntax->kind == DECLARE_CLASS)
        return symbol->definition->index;
    if (!asl_is_doubtful(c, name))
        ERROR(c, at, "this needs a CLASS named %s", name);
    return -1;
}

static struct asl_node *check_share(struct checker *c, const struct expr *expr, const char *role)
{
    struct asl_node *node = asl_check(c, expr);
    if (!node || asl_fits(c, node, asl_plain_type(ASL_NUMBER)))
        return node;
    bool seconds = asl_is_kind(node, ASL_NUMBER) && node->type.time == 1 && node->type.bytes == 0;
    ERROR(c, expr->span.first, "%s must be a plain NUMBER, but this is %s%s", role,
          asl_type_name(c, node->type), seconds ? "; divide it by run.core_time" : "");
    return NULL;
}

static struct asl_node *check_placed_event(struct checker *c, const struct expr *expr,
                                           const char *role)
{
    struct asl_node *node = asl_check(c, expr);
    if (!node ||
        (asl_is_kind(node, ASL_OBJECT) && c->program->classes[node->type.index].place >= 0))
        return node;
    ERROR(c, expr->span.first, "%s must be an event that has a place, but this is %s", role,
          asl_type_name(c, node->type));
    return NULL;
}

/* Binds each `(label) condition` between the ORs like a LET. */
static struct asl_node *check_labelled(struct checker *c, const struct expr *expr, int room)
{
    if (expr->kind == EXPR_BINARY && expr->token->code == TOKEN_OR && room > 0) {
        struct asl_node *a = check_labelled(c, expr->a, room - 1);
        struct asl_node *b = check_labelled(c, expr->b, room - 1);
        return asl_emit_logic(c, expr->token, OP_OR, a, b);
    }
    struct asl_type truth = asl_plain_type(ASL_BOOL);
    if (expr->kind != EXPR_LABEL)
        return asl_check_as(c, expr, truth, "CONDITION");
    struct asl_node *node = asl_check_as(c, expr->a, truth, "CONDITION");
    return asl_emit_local(c, expr->token,
                          asl_bind(c, expr->token, node ? &truth : NULL, node, NULL));
}

static struct asl_node *check_clause(struct checker *c, const struct clause_rule *rule,
                                     const struct item *clause)
{
    const struct expr *expr = clause->value;
    switch (rule->type) {
    case TRUTH:
        return strcmp(rule->name, "CONDITION") != 0
                   ? asl_check_as(c, expr, asl_plain_type(ASL_BOOL), rule->name)
                   : check_labelled(c, expr, ASL_MAX_VARIABLES);
    case SHARE:
        return check_share(c, expr, rule->name);
    case QUANTITY:
        return asl_check_number(c, expr, rule->name);
    case WORDS:
        return asl_check_as(c, expr, asl_plain_type(ASL_TEXT), rule->name);
    case SETTINGS:
        return asl_check_settings(c, expr);
    case PLACED_EVENT:
        return check_placed_event(c, expr, rule->name);
    default:
        break;
    }
    const char *class = rule->type == RANK_SET       ? ASL_RANK_CLASS
                        : rule->type == PLACE_OBJECT ? ASL_PLACE_CLASS
                                                     : ASL_CAUSE_CLASS;
    struct asl_type type = asl_object_type(needed_class(c, class, clause->name));
    type.set = rule->type == RANK_SET;
    return type.index < 0 ? NULL : asl_check_as(c, expr, type, rule->name);
}

/* Reports clauses that no rule knows, and returns whether there were any. */
static bool report_strange_clauses(struct checker *c, const struct clause_rule *rules,
                                   const char *what)
{
    bool any = false;
    for (const struct item *item = c->current->block->items.first; item; item = item->next) {
        struct suggestion suggestion = {.wrong = item->name->text};
        const struct clause_rule *rule = rules;
        for (; rule->name && strcasecmp(rule->name, item->name->text) != 0; rule++)
            asl_consider(&suggestion, rule->name);
        if (rule->name)
            continue;
        ERROR(c, item->name, "a %s has no clause '%s'%s", what, item->name->text,
              asl_hint(&suggestion, c->arena));
        any = true;
    }
    return any;
}

static void check_clauses(struct checker *c, const struct clause_rule *rules, void *owner,
                          const char *what)
{
    const struct declaration *syntax = c->current->block;
    bool strange = report_strange_clauses(c, rules, what);
    asl_check_lets(c, syntax->lets, NULL);
    for (const struct clause_rule *rule = rules; rule->name; rule++) {
        struct asl_clause *clause = (struct asl_clause *)((char *)owner + rule->offset);
        bool found = false;
        clause->entry = -1;
        for (const struct item *item = syntax->items.first; item; item = item->next) {
            if (strcasecmp(rule->name, item->name->text) != 0)
                continue;
            if (found)
                ERROR(c, item->name, "this %s already has a %s clause", what, rule->name);
            else
                *clause =
                    make_clause(c, c->current->clauses[rule - rules] = check_clause(c, rule, item),
                                item->value);
            found = true;
        }
        if (!found && rule->required && !strange)
            ERROR(c, syntax->name, "%s '%s' has no %s", what, syntax->name->text, rule->name);
    }
}

static int bind_subject(struct checker *c, bool event, const char *role)
{
    const struct item *subject = c->current->syntax->parameters.first;
    struct asl_type type = asl_object_type(asl_resolve_class(c, subject->type, event, role));
    asl_bind(c, subject->name, type.index < 0 ? NULL : &type, NULL, NULL);
    c->current->routine->parameter_count = 1;
    return type.index;
}

static void bind_parameters(struct checker *c, struct definition *d)
{
    for (const struct item *item = d->syntax->parameters.first; item; item = item->next) {
        struct asl_type type;
        bool typed = asl_resolve_type(c, item->type, &type) == 0;
        asl_bind(c, item->name, typed ? &type : NULL, NULL, NULL);
    }
    d->routine->parameter_count = d->routine->variable_count;
    d->parameters = c->scope;
}

/* It is checked by itself, so that its errors are reported once, and also if nothing uses it. */
static void define_template(struct checker *c, struct definition *d)
{
    bind_parameters(c, d);
    check_clauses(c, property_rules, &(struct asl_property){0}, "template");
}

/* Puts the template's parameters into scope in place of the subject, each as a LET of its argument.
 * Returns false if its clauses cannot be used. */
static bool instantiate(struct checker *c, const struct expr *call)
{
    const struct symbol *symbol = asl_lookup(c, SPACE_TEMPLATE, call->token->text);
    if (!symbol) {
        struct suggestion suggestion = {.wrong = call->token->text};
        asl_consider_space(c, &suggestion, SPACE_TEMPLATE);
        asl_report_unknown(c, call->token, "unknown template", &suggestion);
        return false;
    }
    const struct definition *template = symbol->definition;
    if (!asl_check_arity(c, call, template->syntax) ||
        !asl_define(c, symbol->definition, call->token) || c->messages->stopped)
        return false;
    const struct local *outside = c->scope, *inside = NULL;
    const struct item *parameter = template->syntax->parameters.first;
    int index = 0;
    for (const struct item *item = call->items.first; item;
         item = item->next, parameter = parameter->next, index++) {
        c->scope = outside;
        struct asl_node *node = asl_check_argument(c, template, index, item->value);
        c->scope = inside;
        if (!template->faulty)
            inside = asl_bind(c, parameter->name,
                              node ? &template->routine->variables[index].type : NULL, node, NULL);
    }
    c->scope = inside;
    c->current->block = template->syntax;
    return !template->faulty;
}

static void define_property(struct checker *c, struct asl_property *property)
{
    property->subject = bind_subject(c, false, "a property's subject");
    const struct expr *call = c->current->syntax->value;
    if (!call || instantiate(c, call))
        check_clauses(c, property_rules, property, "property");
}

static void define_query(struct checker *c, const struct declaration *syntax)
{
    struct asl_query *query = &c->program->query;
    if (syntax->parameters.count)
        query->subject = bind_subject(c, false, "what is printed for");
    query->value = make_clause(c, asl_check_shown(c, syntax->value), syntax->value);
}

static void define_figure(struct checker *c, struct asl_figure *figure)
{
    const struct token *name = c->current->syntax->name;
    size_t errors = c->messages->list.count;
    figure->subject = bind_subject(c, false, "a figure's subject");
    check_clauses(c, figure_rules, figure, "figure");
    bool value = asl_find_clause(c->current->syntax, "VALUE");
    bool share = asl_find_clause(c->current->syntax, "SHARE");
    if (value && share)
        ERROR(c, name, "figure '%s' has both a VALUE and a SHARE", name->text);
    else if (!value && !share && c->messages->list.count == errors)
        ERROR(c, name, "figure '%s' has no VALUE or SHARE", name->text);
}

static void place_attribute(struct checker *c, int index, int owner, struct asl_type type)
{
    struct asl_attribute *attribute = &c->program->attributes[index];
    attribute->owner = owner;
    attribute->type = type;
}

static void define_pattern(struct checker *c, struct asl_pattern *pattern)
{
    const struct declaration *syntax = c->current->syntax;
    pattern->subject = bind_subject(c, true, "a pattern's subject");
    pattern->at = make_clause(c, check_placed_event(c, syntax->value, "AT"), syntax->value);
    check_clauses(c, pattern_rules, pattern, "pattern");
    struct asl_type truth = asl_plain_type(ASL_BOOL);
    struct asl_node *always =
        pattern->condition.entry < 0 ? asl_emit_literal(c, syntax->name, truth, 1) : NULL;
    c->current->clauses[0] = always ? always : c->current->clauses[0];
    if (always)
        pattern->condition =
            (struct asl_clause){.entry = always->id, .type = truth, .source = "TRUE"};
    int cause = pattern->cause_attribute < 0 ? -1 : needed_class(c, ASL_CAUSE_CLASS, syntax->name);
    if (pattern->at.entry < 0)
        return;
    int place = c->program->classes[pattern->at.type.index].place;
    if (pattern->value.entry >= 0)
        place_attribute(c, pattern->attribute, place, pattern->value.type);
    if (cause >= 0)
        place_attribute(c, pattern->cause_attribute, place, asl_object_type(cause));
}

static struct asl_node *check_value(struct checker *c, const struct definition *d,
                                    const struct expr *value)
{
    const char *role = arena_printf(c->arena, "the value of '%s'", d->syntax->name->text);
    return d->typed ? asl_check_as(c, value, d->type, role) : asl_check(c, value);
}

static void define_function(struct checker *c, struct definition *d)
{
    const struct expr *value = (d->override ? d->override : d)->syntax->value;
    bind_parameters(c, d);
    d->body = check_value(c, d, value);
    if (d->syntax->kind == DECLARE_CONST) {
        struct asl_clause *clause = &c->program->constants[d->index].value;
        *clause = make_clause(c, d->body, value);
        clause->type = d->type;
    }
}

static void define_kind(struct checker *c, struct definition *d)
{
    switch (d->syntax->kind) {
    case DECLARE_PROPERTY:
        define_property(c, &c->program->properties[d->index]);
        break;
    case DECLARE_FIGURE:
        define_figure(c, &c->program->figures[d->index]);
        break;
    case DECLARE_PATTERN:
        define_pattern(c, &c->program->patterns[d->index]);
        break;
    case DECLARE_TEMPLATE:
        define_template(c, d);
        break;
    case DECLARE_TEST:
        asl_define_test(c);
        break;
    case DECLARE_QUERY:
        define_query(c, d->syntax);
        break;
    case DECLARE_OVERRIDE: /* the one that counts trades values with its constant */
        if (d->parent)
            check_value(c, d->parent, (d->parent->override == d ? d->parent : d)->syntax->value);
        break;
    default:
        define_function(c, d);
    }
}

static void report_circle(struct checker *c, const struct definition *d, const struct token *use)
{
    char *path = xstrdup(d->syntax->name->text);
    for (const struct definition *link = c->current; link != d->user; link = link->user) {
        char *longer = xprintf("%s -> %s", link->syntax->name->text, path);
        free(path);
        path = longer;
    }
    ERROR(c, use, "'%s' depends on itself: %s", d->syntax->name->text, path);
    free(path);
}

bool asl_define(struct checker *c, struct definition *d, const struct token *use)
{
    if (d->state == CHECKING) {
        report_circle(c, d, use);
        return false;
    }
    enum declaration_kind kind = d->syntax->kind;
    if (d->state == CHECKED || kind < DECLARE_CONST ||
        (kind == DECLARE_TEST && !d->syntax->name->file->tested))
        return true;
    const struct local *scope = c->scope;
    d->state = CHECKING;
    d->user = c->current;
    d->routine = asl_add_routine(c->program, 0);
    c->current = d;
    c->scope = NULL;
    size_t errors = c->messages->list.count;
    define_kind(c, d);
    d->faulty = c->messages->list.count > errors;
    c->current = d->user;
    c->scope = scope;
    d->state = CHECKED;
    return true;
}
