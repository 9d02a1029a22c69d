/* A program as bytes. One walk over its fields serves both directions, so they cannot differ. */
#include "asl/code.h"

#include <limits.h>

/* Raise it with any change to the fields below or to the table of operations. */
enum { FORMAT_VERSION = 4 };

/* Writes to `out` without changing the program, or else reads from `in` into it. */
struct codec {
    struct asl_program *program;
    struct bytes *out;
    struct reader *in;
    size_t promised; /* items that were allocated for: each takes at least a byte of the input */
    size_t input_size;
};

static void require(struct codec *c, bool condition)
{
    if (c->in && !condition)
        c->in->failed = true;
}

static bool going(const struct codec *c)
{
    return !c->in || !c->in->failed;
}

/* Returns the value that was written or read, which is 0 if it is out of bounds. */
static int bounded(struct codec *c, int value, int least, int most)
{
    if (c->out) {
        bytes_put_int(c->out, value);
        return value;
    }
    int64_t read = reader_int(c->in);
    require(c, read >= least && read <= most);
    return going(c) ? (int)read : 0;
}

static void integer(struct codec *c, int *field)
{
    int value = bounded(c, *field, INT_MIN, INT_MAX);
    if (!c->out)
        *field = value;
}

static void flag(struct codec *c, bool *field)
{
    bool value = bounded(c, *field, 0, 1);
    if (!c->out)
        *field = value;
}

static void optional_text(struct codec *c, const char **field)
{
    if (c->out)
        bytes_put_text(c->out, *field);
    else
        *field = arena_strdup(&c->program->code->arena, reader_text(c->in));
}

static void text(struct codec *c, const char **field)
{
    optional_text(c, field);
    require(c, *field != NULL);
}

static size_t count_of(struct codec *c, size_t count)
{
    if (c->out)
        return (size_t)bounded(c, (int)count, 0, INT_MAX);
    count = (size_t)bounded(c, 0, 0, INT_MAX);
    c->promised += count;
    require(c, c->promised <= c->input_size);
    return going(c) ? count : 0;
}

static void *allocate(struct codec *c, size_t *count, size_t size)
{
    *count = count_of(c, 0);
    return arena_alloc(&c->program->code->arena, *count * size);
}

#define ARRAY(c, items, count, each)                                                               \
    do {                                                                                           \
        if ((c)->out)                                                                              \
            count_of(c, count);                                                                    \
        else                                                                                       \
            (items) = allocate(c, &(count), sizeof *(items));                                      \
        for (size_t i = 0; i < (count) && going(c); i++)                                           \
            each(c, (void *)&(items)[i]);                                                          \
    } while (0)

static void type(struct codec *c, struct asl_type *field)
{
    int kind = bounded(c, (int)field->kind, 0, ASL_OBJECT);
    if (!c->out)
        field->kind = (enum asl_kind)kind;
    flag(c, &field->set);
    integer(c, &field->time);
    integer(c, &field->bytes);
    integer(c, &field->index);
}

static void clause(struct codec *c, struct asl_clause *field)
{
    integer(c, &field->entry);
    if (field->entry == -1)
        return;
    type(c, &field->type);
    ARRAY(c, field->reads.items, field->reads.count, integer);
    text(c, &field->source);
}

static void enumeration(struct codec *c, struct asl_enum *field)
{
    text(c, &field->name);
    optional_text(c, &field->doc);
    ARRAY(c, field->members, field->member_count, text);
}

static void model_class(struct codec *c, struct asl_class *field)
{
    text(c, &field->name);
    optional_text(c, &field->doc);
    integer(c, &field->parent);
    flag(c, &field->event);
    integer(c, &field->place);
}

static void attribute(struct codec *c, struct asl_attribute *field)
{
    text(c, &field->name);
    optional_text(c, &field->doc);
    integer(c, &field->owner);
    type(c, &field->type);
    optional_text(c, &field->measurement);
    optional_text(c, &field->argument);
    integer(c, &field->pattern);
    text(c, &field->origin);
}

static void pattern(struct codec *c, struct asl_pattern *field)
{
    text(c, &field->name);
    optional_text(c, &field->doc);
    integer(c, &field->subject);
    integer(c, &field->attribute);
    integer(c, &field->cause_attribute);
    clause(c, &field->at);
    clause(c, &field->condition);
    clause(c, &field->value);
    clause(c, &field->cause);
}

static void property(struct codec *c, struct asl_property *field)
{
    text(c, &field->name);
    optional_text(c, &field->doc);
    optional_text(c, &field->family);
    text(c, &field->origin);
    integer(c, &field->subject);
    integer(c, &field->refines);
    flag(c, &field->observation);
    clause(c, &field->condition);
    clause(c, &field->confidence);
    clause(c, &field->severity);
    clause(c, &field->ranks);
    clause(c, &field->cause);
    clause(c, &field->advice);
    clause(c, &field->superseded);
    clause(c, &field->place);
    clause(c, &field->tune);
    flag(c, &field->disabled);
}

static void figure(struct codec *c, struct asl_figure *field)
{
    text(c, &field->name);
    optional_text(c, &field->doc);
    text(c, &field->section);
    integer(c, &field->subject);
    clause(c, &field->condition);
    clause(c, &field->value);
    clause(c, &field->share);
    clause(c, &field->title);
    clause(c, &field->group);
    clause(c, &field->advice);
    clause(c, &field->superseded);
}

static void constant(struct codec *c, struct asl_constant *field)
{
    text(c, &field->name);
    optional_text(c, &field->doc);
    clause(c, &field->value);
}

static void global(struct codec *c, struct asl_global *field)
{
    text(c, &field->name);
    integer(c, &field->type);
}

static void declarations(struct codec *c)
{
    struct asl_program *p = c->program;
    ARRAY(c, p->enums, p->enum_count, enumeration);
    ARRAY(c, p->classes, p->class_count, model_class);
    ARRAY(c, p->attributes, p->attribute_count, attribute);
    ARRAY(c, p->patterns, p->pattern_count, pattern);
    ARRAY(c, p->properties, p->property_count, property);
    ARRAY(c, p->figures, p->figure_count, figure);
    ARRAY(c, p->constants, p->constant_count, constant);
    ARRAY(c, p->globals, p->global_count, global);
}

static void routines(struct codec *c)
{
    const struct asl_code *code = c->program->code;
    size_t count = count_of(c, code->routines.count);
    for (size_t i = 0; i < count && going(c); i++) {
        struct asl_routine *routine = c->out ? code->routines.items[i] : NULL;
        int variables = bounded(c, routine ? routine->variable_count : 0, 0, ASL_MAX_VARIABLES);
        int parameters = bounded(c, routine ? routine->parameter_count : 0, 0, variables);
        if (!routine) {
            routine = asl_add_routine(c->program, variables);
            routine->variable_count = variables;
            routine->parameter_count = parameters;
        }
        for (int v = 0; v < variables; v++) {
            type(c, &routine->variables[v].type);
            require(c, asl_valid_type(c->program, routine->variables[v].type));
        }
    }
}

static void write_node(struct codec *c, struct asl_node *node)
{
    bytes_put_int(c->out, node->op);
    bytes_put_int(c->out, node->routine->id);
    for (int i = 0; i < ASL_OPERANDS; i++)
        bytes_put_int(c->out, node->operands[i] ? node->operands[i]->id : -1);
    integer(c, &node->index);
    type(c, &node->type);
    if (node->op == OP_TEXT)
        text(c, &node->value.text);
    else if (node->op == OP_LITERAL)
        bytes_put_real(c->out, node->value.number);
}

static void read_node(struct codec *c)
{
    struct asl_code *code = c->program->code;
    struct asl_node *node = arena_alloc(&code->arena, sizeof *node);
    node->op = (enum asl_op)bounded(c, 0, 0, INT_MAX);
    int routine = bounded(c, 0, 0, (int)code->routines.count - 1);
    for (int i = 0; i < ASL_OPERANDS; i++) {
        int operand = bounded(c, 0, -1, (int)code->nodes.count - 1);
        node->operands[i] = going(c) && operand >= 0 ? code->nodes.items[operand] : NULL;
    }
    integer(c, &node->index);
    type(c, &node->type);
    node->value.known = true;
    if (node->op == OP_TEXT)
        text(c, &node->value.text);
    else if (node->op == OP_LITERAL)
        node->value.number = reader_real(c->in);
    if (!going(c))
        return;
    node->routine = code->routines.items[routine];
    require(c, asl_add_node(c->program, node, NULL) == 0);
}

void asl_encode(const struct asl_program *program, struct bytes *out)
{
    struct asl_program view = *program;
    struct codec c = {.program = &view, .out = out};
    bytes_put_uint(out, FORMAT_VERSION);
    declarations(&c);
    routines(&c);
    count_of(&c, program->code->nodes.count);
    VEC_EACH (node, program->code->nodes)
        write_node(&c, *node);
}

struct asl_program *asl_decode(struct reader *in, struct error *error)
{
    if (reader_uint(in) != FORMAT_VERSION) {
        in->failed = true;
        error_set(error, "the compiled properties are not in the format of this version");
        return NULL;
    }
    struct codec c = {.program = asl_program_create(), .in = in, .input_size = in->size};
    declarations(&c);
    require(&c, going(&c) && asl_valid_declarations(c.program));
    routines(&c);
    for (size_t left = count_of(&c, 0); left > 0 && going(&c); left--)
        read_node(&c);
    if (going(&c) && asl_valid_clauses(c.program))
        return c.program;
    in->failed = true;
    asl_program_destroy(c.program);
    error_set(error, "the compiled properties are cut short or damaged");
    return NULL;
}
