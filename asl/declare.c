/* The first pass: all names, the data model, and the order of the properties. */
#include "asl/checker.h"

#include <string.h>

static const char *keep(struct checker *c, const char *text)
{
    return arena_strdup(&c->program->code->arena, text);
}

static void allocate_tables(struct checker *c)
{
    size_t counts[DECLARE_QUERY + 1] = {0}, attributes = 0;
    VEC_EACH (declaration, c->syntax->declarations) {
        counts[declaration->kind]++;
        if (declaration->kind <= DECLARE_EVENT)
            attributes += (size_t)declaration->items.count;
    }
    struct asl_program *p = c->program;
#define ALLOCATE(table, count) (p->table = arena_alloc(&p->code->arena, (count) * sizeof *p->table))
    ALLOCATE(enums, counts[DECLARE_ENUM]);
    ALLOCATE(classes, counts[DECLARE_CLASS] + counts[DECLARE_EVENT]);
    ALLOCATE(attributes, attributes + 2 * counts[DECLARE_PATTERN]);
    ALLOCATE(patterns, counts[DECLARE_PATTERN]);
    ALLOCATE(properties, counts[DECLARE_PROPERTY]);
    ALLOCATE(figures, counts[DECLARE_FIGURE]);
    ALLOCATE(constants, counts[DECLARE_CONST]);
    ALLOCATE(globals, counts[DECLARE_GLOBAL]);
#undef ALLOCATE
}

static void declare_own_name(struct checker *c, struct definition *d, enum space space)
{
    const struct token *name = d->syntax->name;
    if (space == SPACE_TYPE && asl_is_builtin_type(name->text))
        ERROR(c, name, "'%s' is the name of a built-in type", name->text);
    else if (space == SPACE_FUNCTION && asl_is_builtin(name->text) &&
             !asl_is_yielding_builtin(name->text))
        ERROR(c, name, "'%s' is the name of a built-in function", name->text);
    else
        asl_declare(c, space, name->text, name, d);
}

static void declare_enum(struct checker *c, struct definition *d, struct asl_enum *enumeration)
{
    d->type = (struct asl_type){.kind = ASL_ENUM, .index = d->index};
    enumeration->members =
        arena_alloc(&c->program->code->arena, (size_t)d->syntax->items.count * sizeof(char *));
    for (const struct item *item = d->syntax->items.first; item; item = item->next) {
        struct symbol *symbol = asl_declare(c, SPACE_VALUE, item->name->text, item->name, d);
        if (symbol)
            symbol->index = (int)enumeration->member_count;
        enumeration->members[enumeration->member_count++] = keep(c, item->name->text);
    }
}

static void declare_name(struct checker *c, struct definition *d)
{
    struct asl_program *p = c->program;
    const char *name = keep(c, d->syntax->name->text), *doc = keep(c, d->syntax->doc);
    switch (d->syntax->kind) {
    case DECLARE_CLASS:
    case DECLARE_EVENT:
        d->index = (int)p->class_count++;
        d->type = asl_object_type(d->index);
        p->classes[d->index] =
            (struct asl_class){name, doc, -1, d->syntax->kind == DECLARE_EVENT, -1};
        declare_own_name(c, d, SPACE_TYPE);
        break;
    case DECLARE_EXTENSION:
    case DECLARE_IMPORT:
    case DECLARE_DISABLING:
    case DECLARE_OVERRIDE:
    case DECLARE_TEST:
    case DECLARE_QUERY:
        break;
    case DECLARE_TEMPLATE:
        declare_own_name(c, d, SPACE_TEMPLATE);
        break;
    case DECLARE_ENUM:
        d->index = (int)p->enum_count++;
        p->enums[d->index] = (struct asl_enum){.name = name, .doc = doc};
        declare_own_name(c, d, SPACE_TYPE);
        declare_enum(c, d, &p->enums[d->index]);
        break;
    case DECLARE_GLOBAL:
        d->index = (int)p->global_count++;
        p->globals[d->index].name = name;
        declare_own_name(c, d, SPACE_VALUE);
        break;
    case DECLARE_CONST:
        d->index = (int)p->constant_count++;
        p->constants[d->index] = (struct asl_constant){.name = name, .doc = doc};
        declare_own_name(c, d, SPACE_VALUE);
        break;
    case DECLARE_FUNCTION:
        declare_own_name(c, d, SPACE_FUNCTION);
        break;
    case DECLARE_PATTERN:
        d->index = (int)p->pattern_count++;
        p->patterns[d->index] = (struct asl_pattern){.name = name, .doc = doc};
        break;
    case DECLARE_FIGURE:
        d->index = (int)p->figure_count++;
        p->figures[d->index] = (struct asl_figure){
            .name = name, .doc = doc, .section = keep(c, d->syntax->section->text)};
        asl_declare(c, SPACE_FIGURE,
                    arena_printf(c->arena, "%s.%s", d->syntax->section->text, name),
                    d->syntax->name, d);
        break;
    case DECLARE_PROPERTY:
        declare_own_name(c, d, SPACE_PROPERTY);
        break;
    }
}

static struct type_name named(const struct token *name)
{
    return (struct type_name){.names = {name, name}};
}

static void find_parent(struct checker *c, struct definition *d)
{
    const struct token *name = d->syntax->parent;
    if (!name)
        return;
    if (d->syntax->kind != DECLARE_PROPERTY) {
        if (asl_resolve_class(c, named(name), d->syntax->kind == DECLARE_EVENT,
                              "what this extends") >= 0)
            d->parent = asl_lookup(c, SPACE_TYPE, name->text)->definition;
        return;
    }
    const struct symbol *symbol = asl_lookup(c, SPACE_PROPERTY, name->text);
    if (symbol) {
        d->parent = symbol->definition;
        return;
    }
    struct suggestion suggestion = {.wrong = name->text};
    asl_consider_space(c, &suggestion, SPACE_PROPERTY);
    asl_report_unknown(c, name, "unknown property", &suggestion);
}

static void cut_circle(struct checker *c, struct definition *d)
{
    const struct definition *ancestor = d->parent;
    for (int count = 0; ancestor && ancestor != d && count < ASL_MAX_ANCESTORS; count++)
        ancestor = ancestor->parent;
    if (ancestor != d)
        return;
    const char *path = d->syntax->name->text;
    for (ancestor = d->parent; ancestor != d; ancestor = ancestor->parent)
        path = arena_printf(c->arena, "%s -> %s", path, ancestor->syntax->name->text);
    ERROR(c, d->syntax->parent, "'%s' %s itself: %s -> %s", d->syntax->name->text,
          d->syntax->kind == DECLARE_PROPERTY ? "refines" : "extends", path, d->syntax->name->text);
    d->parent = NULL;
}

static void limit_ancestors(struct checker *c, struct definition *d)
{
    int count = 0;
    for (const struct definition *ancestor = d->parent; ancestor; ancestor = ancestor->parent)
        if (++count > ASL_MAX_ANCESTORS) {
            ERROR(c, d->syntax->parent, "'%s' has more than %d ancestors", d->syntax->name->text,
                  ASL_MAX_ANCESTORS);
            c->messages->stopped = true;
            return;
        }
}

static struct symbol *add_attribute(struct checker *c, struct definition *d, int space,
                                    const struct token *at, struct asl_attribute attribute)
{
    struct asl_program *p = c->program;
    struct symbol *symbol = asl_declare(c, space, attribute.name, at, d);
    if (symbol)
        symbol->index = (int)p->attribute_count;
    attribute.name = keep(c, attribute.name);
    attribute.origin = asl_origin(at, &p->code->arena);
    p->attributes[p->attribute_count++] = attribute;
    return symbol;
}

static void add_attributes(struct checker *c, struct definition *d, int class)
{
    for (const struct item *item = d->syntax->items.first; item; item = item->next) {
        struct asl_attribute attribute = {.name = item->name->text,
                                          .doc = keep(c, item->doc),
                                          .owner = class,
                                          .measurement = keep(c, item->measurement->text),
                                          .argument =
                                              item->argument ? keep(c, item->argument->text) : NULL,
                                          .pattern = -1};
        bool broken = asl_resolve_type(c, item->type, &attribute.type) < 0;
        struct symbol *symbol = add_attribute(c, d, SPACE_ATTRIBUTE + class, item->name, attribute);
        if (symbol)
            symbol->broken = broken;
    }
}

static void complete_class(struct checker *c, struct definition *d)
{
    struct asl_class *class = &c->program->classes[d->index];
    if (d->parent) {
        class->parent = d->parent->index;
        class->place = c->program->classes[class->parent].place;
    }
    if (d->syntax->place)
        class->place = asl_resolve_class(c, named(d->syntax->place), false, "an event's place");
    add_attributes(c, d, d->index);
}

static void extend_class(struct checker *c, struct definition *d)
{
    if (d->syntax->kind != DECLARE_EXTENSION)
        return;
    int class = asl_resolve_class(c, named(d->syntax->name), false, "what this extends");
    if (class >= 0)
        add_attributes(c, d, class);
}

static void complete_property(struct checker *c, struct definition *d)
{
    struct asl_program *p = c->program;
    const struct declaration *syntax = d->syntax;
    const char *family = d->parent ? p->properties[d->parent->index].family : NULL;
    d->index = (int)p->property_count++;
    p->properties[d->index] =
        (struct asl_property){.name = keep(c, syntax->name->text),
                              .doc = keep(c, syntax->doc),
                              .family = syntax->family ? keep(c, syntax->family->text) : family,
                              .origin = asl_origin(syntax->name, &p->code->arena),
                              .refines = d->parent ? d->parent->index : -1,
                              .observation = syntax->observation,
                              .own = syntax->name->file->origin == ASL_USER};
}

/* Parents come first, for they are inherited from. */
static void complete(struct checker *c, struct definition *d)
{
    if (d->completed)
        return;
    d->completed = true;
    if (d->parent)
        complete(c, d->parent);
    enum declaration_kind kind = d->syntax->kind;
    if (kind == DECLARE_CLASS || kind == DECLARE_EVENT) {
        complete_class(c, d);
    } else if (kind == DECLARE_PROPERTY) {
        complete_property(c, d);
    } else if (kind == DECLARE_CONST || kind == DECLARE_FUNCTION) {
        d->typed = asl_resolve_type(c, d->syntax->type, &d->type) == 0;
    } else if (kind == DECLARE_GLOBAL) {
        d->type = asl_object_type(asl_resolve_class(c, d->syntax->type, false, "a global's type"));
        d->typed = d->type.index >= 0;
        c->program->globals[d->index].type = d->type.index;
    }
}

const struct item *asl_find_clause(const struct declaration *declaration, const char *name)
{
    const struct item *clause = declaration->items.first;
    while (clause && strcasecmp(clause->name->text, name) != 0)
        clause = clause->next;
    return clause;
}

/* The attributes get their owner and type when the pattern is checked. */
static void add_pattern_attributes(struct checker *c, struct definition *d)
{
    if (d->syntax->kind != DECLARE_PATTERN)
        return;
    struct asl_pattern *pattern = &c->program->patterns[d->index];
    struct asl_attribute attribute = {
        .name = pattern->name, .doc = pattern->doc, .owner = -1, .pattern = d->index};
    pattern->attribute = (int)c->program->attribute_count;
    pattern->cause_attribute = -1;
    if (!add_attribute(c, d, SPACE_PATTERN, d->syntax->name, attribute))
        return;
    const struct item *clause = asl_find_clause(d->syntax, "CAUSE");
    if (!clause)
        return;
    attribute.name = arena_printf(c->arena, "%s_cause", pattern->name);
    attribute.doc = arena_printf(&c->program->code->arena, "The cause of %s.", pattern->name);
    pattern->cause_attribute = (int)c->program->attribute_count;
    add_attribute(c, d, SPACE_PATTERN, clause->name, attribute);
}

void asl_declare_all(struct checker *c)
{
    static void (*const passes[])(struct checker *, struct definition *) = {
        declare_name,           find_parent, cut_circle, limit_ancestors, complete, extend_class,
        add_pattern_attributes, asl_adjust};
    size_t count = c->syntax->declarations.count;
    c->definitions = arena_alloc(c->arena, count * sizeof *c->definitions);
    for (size_t i = 0; i < count; i++)
        c->definitions[i].syntax = c->definitions[i].block = &c->syntax->declarations.items[i];
    allocate_tables(c);
    for (size_t pass = 0; pass < COUNT_OF(passes); pass++)
        for (size_t i = 0; i < count && !c->messages->stopped; i++)
            passes[pass](c, &c->definitions[i]);
}
