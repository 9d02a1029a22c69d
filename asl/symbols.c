/* The names of a program and of the variables in scope. */
#include "asl/checker.h"

#include "base/hash.h"

#include <string.h>

static uint64_t key_of(int space, const char *name)
{
    return hash_text(hash_add(0, (uint64_t)space), name);
}

struct symbol *asl_lookup(const struct checker *c, int space, const char *name)
{
    return table_get(&c->symbols, key_of(space, name));
}

struct symbol *asl_lookup_attribute(const struct checker *c, int class, const char *name)
{
    struct symbol *symbol = NULL;
    for (; class >= 0 && !symbol; class = c->program->classes[class].parent)
        symbol = asl_lookup(c, SPACE_ATTRIBUTE + class, name);
    return symbol;
}

static void report_taken(struct checker *c, const char *name, const struct token *at,
                         const struct token *first)
{
    ERROR(c, at, "'%s' is already declared at %s", name, asl_origin(first, c->arena));
}

struct symbol *asl_declare(struct checker *c, int space, const char *name, const struct token *at,
                           struct definition *definition)
{
    struct symbol *symbol = space >= SPACE_ATTRIBUTE
                                ? asl_lookup_attribute(c, space - SPACE_ATTRIBUTE, name)
                                : asl_lookup(c, space, name);
    if (symbol) {
        report_taken(c, name, at, symbol->token);
        return NULL;
    }
    symbol = arena_alloc(c->arena, sizeof *symbol);
    *symbol = (struct symbol){.name = name, .space = space, .token = at, .definition = definition};
    table_put(&c->symbols, key_of(space, name), symbol);
    return symbol;
}

void asl_consider_space(const struct checker *c, struct suggestion *suggestion, int space)
{
    if (c->messages->stopped || asl_is_doubtful(c, suggestion->wrong))
        return;
    TABLE_EACH (const struct symbol, symbol, c->symbols)
        if (symbol->space == space)
            asl_consider(suggestion, symbol->name);
}

bool asl_is_doubtful(const struct checker *c, const char *name)
{
    return table_get(&c->syntax->doubtful, hash_text(0, name)) != NULL;
}

void asl_report_unknown(struct checker *c, const struct token *name, const char *what,
                        const struct suggestion *suggestion)
{
    if (!asl_is_doubtful(c, name->text))
        ERROR(c, name, "%s '%s'%s", what, name->text, asl_hint(suggestion, c->arena));
}

/* Doubles the routine's room whenever its count reaches a power of two. */
static int add_variable(struct checker *c, struct asl_type type)
{
    struct asl_routine *routine = c->current->routine;
    size_t count = (size_t)routine->variable_count, size = count * sizeof *routine->variables;
    if ((count & (count - 1)) == 0) {
        void *room = arena_alloc(&c->program->code->arena, 2 * size + sizeof *routine->variables);
        routine->variables = memcpy(room, routine->variables, size);
    }
    routine->variables[count].type = type;
    return routine->variable_count++;
}

const struct local *asl_bind(struct checker *c, const struct token *name,
                             const struct asl_type *type, struct asl_node *definition,
                             const struct local *boundary)
{
    struct local *local = arena_alloc(c->arena, sizeof *local);
    *local = (struct local){.name = name, .outer = c->scope, .definition = definition};
    local->broken = !type;
    if (c->current->routine->variable_count == ASL_MAX_VARIABLES) {
        ERROR(c, name, "a declaration can have at most %d variables", ASL_MAX_VARIABLES);
        c->messages->stopped = local->broken = true;
        return local;
    }
    for (const struct local *other = c->scope; other != boundary; other = other->outer)
        if (!strcmp(other->name->text, name->text)) {
            report_taken(c, name->text, name, other->name);
            break;
        }
    local->type = type ? *type : asl_plain_type(ASL_NUMBER);
    local->index = add_variable(c, local->type);
    c->scope = local;
    return local;
}
