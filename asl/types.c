/* Types as they are written and named, and when they agree. */
#include "asl/checker.h"

#include <string.h>

static const struct builtin_type {
    const char *name;
    struct asl_type type;
} builtin_types[] = {
    {"NUMBER", {.kind = ASL_NUMBER, .index = -1}},
    {"TIME", {.kind = ASL_NUMBER, .time = 1, .index = -1}},
    {"BYTES", {.kind = ASL_NUMBER, .bytes = 1, .index = -1}},
    {"BOOL", {.kind = ASL_BOOL, .index = -1}},
    {"TEXT", {.kind = ASL_TEXT, .index = -1}},
};

static const struct builtin_type *find_builtin_type(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(builtin_types); i++)
        if (!strcasecmp(name, builtin_types[i].name))
            return &builtin_types[i];
    return NULL;
}

bool asl_is_builtin_type(const char *name)
{
    return find_builtin_type(name) != NULL;
}

static int resolve_name(struct checker *c, const struct token *name, struct asl_type *type)
{
    const struct builtin_type *builtin = find_builtin_type(name->text);
    const struct symbol *symbol = asl_lookup(c, SPACE_TYPE, name->text);
    if (builtin || symbol) {
        *type = builtin ? builtin->type : symbol->definition->type;
        return 0;
    }
    struct suggestion suggestion = {.wrong = name->text};
    asl_consider_space(c, &suggestion, SPACE_TYPE);
    for (size_t i = 0; i < COUNT_OF(builtin_types); i++)
        asl_consider(&suggestion, builtin_types[i].name);
    asl_report_unknown(c, name, "unknown type", &suggestion);
    return -1;
}

int asl_scale(struct checker *c, const struct token *at, struct asl_type *type, struct asl_type by,
              int sign)
{
    type->time += sign * by.time;
    type->bytes += sign * by.bytes;
    if (asl_valid_type(c->program, *type))
        return 0;
    ERROR(c, at, "this raises a dimension beyond the power of %d", ASL_MAX_EXPONENT);
    return -1;
}

int asl_resolve_type(struct checker *c, struct type_name name, struct asl_type *type)
{
    if (resolve_name(c, name.names.first, type) < 0)
        return -1;
    for (const struct token *sign = name.names.first + 1; sign < name.names.last; sign += 2) {
        struct asl_type factor;
        if (resolve_name(c, sign + 1, &factor) < 0)
            return -1;
        if (type->kind != ASL_NUMBER || factor.kind != ASL_NUMBER) {
            ERROR(c, sign, "'%s' combines only NUMBER, TIME and BYTES", sign->text);
            return -1;
        }
        if (asl_scale(c, sign, type, factor, sign->code == '*' ? 1 : -1) < 0)
            return -1;
    }
    type->set = name.set;
    return 0;
}

int asl_resolve_class(struct checker *c, struct type_name name, bool event, const char *role)
{
    struct asl_type type;
    if (asl_resolve_type(c, name, &type) < 0)
        return -1;
    bool object = type.kind == ASL_OBJECT && !type.set;
    if (object && c->program->classes[type.index].event == event)
        return type.index;
    ERROR(c, name.names.first, "%s must be %s, but %s is %s", role, event ? "an EVENT" : "a CLASS",
          asl_type_name(c, type),
          !object ? "not one"
          : event ? "a CLASS"
                  : "an EVENT");
    return -1;
}

static const char *dimension_name(const struct checker *c, struct asl_type type)
{
    const char *name = "";
    for (int i = 0; i < type.bytes; i++)
        name = arena_printf(c->arena, "%s*BYTES", name);
    for (int i = 0; i < type.time; i++)
        name = arena_printf(c->arena, "%s*TIME", name);
    name = *name ? name + 1 : "NUMBER";
    for (int i = 0; i > type.bytes; i--)
        name = arena_printf(c->arena, "%s/BYTES", name);
    for (int i = 0; i > type.time; i--)
        name = arena_printf(c->arena, "%s/TIME", name);
    return name;
}

const char *asl_type_name(const struct checker *c, struct asl_type type)
{
    if (type.set)
        return arena_printf(c->arena, "SETOF %s", asl_type_name(c, asl_element_type(type)));
    switch (type.kind) {
    case ASL_NUMBER:
        return dimension_name(c, type);
    case ASL_ENUM:
        return c->program->enums[type.index].name;
    case ASL_OBJECT:
        return c->program->classes[type.index].name;
    default:
        return type.kind == ASL_BOOL ? "BOOL" : "TEXT";
    }
}

bool asl_is_kind(const struct asl_node *node, enum asl_kind kind)
{
    return node->type.kind == kind && !node->type.set;
}

bool asl_fits(const struct checker *c, const struct asl_node *node, struct asl_type type)
{
    struct asl_type own = node->type;
    if (own.kind != type.kind || own.set != type.set)
        return false;
    if (own.kind == ASL_OBJECT)
        return asl_is_a(c->program, own.index, type.index);
    return node->op == OP_ZERO ||
           (own.index == type.index && own.time == type.time && own.bytes == type.bytes);
}

bool asl_unify(const struct checker *c, const struct asl_node *a, const struct asl_node *b,
               struct asl_type *type)
{
    *type = a->op == OP_ZERO ? b->type : a->type;
    while (type->kind == ASL_OBJECT && !asl_fits(c, b, *type) &&
           c->program->classes[type->index].parent >= 0)
        type->index = c->program->classes[type->index].parent;
    return asl_fits(c, a, *type) && asl_fits(c, b, *type);
}
