#include "asl/code.h"

static const struct signature {
    enum asl_sort result, operands[ASL_OPERANDS];
} signatures[] = {
#define X(name, handler, result, a, b, c, d)                                                       \
    {SORT_##result, {SORT_##a, SORT_##b, SORT_##c, SORT_##d}},
    ASL_OPCODES(X)
#undef X
};

struct asl_routine *asl_add_routine(struct asl_program *program, int room)
{
    struct asl_code *code = program->code;
    struct asl_routine *routine = arena_alloc(&code->arena, sizeof *routine);
    routine->id = (int)code->routines.count;
    routine->variables = arena_alloc(&code->arena, (size_t)room * sizeof *routine->variables);
    VEC_PUSH(code->routines, routine);
    return routine;
}

static enum asl_sort sort_of(struct asl_type type)
{
    if (type.set)
        return SORT_SET;
    if (type.kind == ASL_OBJECT)
        return SORT_OBJECT;
    return type.kind == ASL_TEXT ? SORT_TEXT : SORT_SCALAR;
}

bool asl_stored_as(const struct asl_program *program, struct asl_type from, struct asl_type to)
{
    return from.set == to.set && sort_of(asl_element_type(from)) == sort_of(asl_element_type(to)) &&
           (from.kind != ASL_OBJECT || asl_is_a(program, from.index, to.index));
}

/* The variable that a LET or a loop gives values to; NULL if there is none. */
static struct asl_variable *local_of(const struct asl_node *node)
{
    const struct asl_routine *routine = node->routine;
    bool local = node->index >= routine->parameter_count && node->index < routine->variable_count;
    return local ? &routine->variables[node->index] : NULL;
}

/* Each node has one user, so that a routine's work is the sum over its nodes. */
static bool claim(const struct asl_node *user, struct asl_node *operand)
{
    bool unclaimed = !operand->used && operand->routine == user->routine;
    operand->used = true;
    return unclaimed;
}

static bool bind_once(const struct asl_node *node)
{
    struct asl_variable *variable = local_of(node);
    if (!variable || variable->bound)
        return false;
    variable->bound = true;
    return true;
}

static bool takes_definition(const struct asl_program *program, const struct asl_node *node,
                             struct asl_node *definition)
{
    struct asl_variable *variable = local_of(node);
    if (!variable)
        return false;
    if (!variable->definition && claim(node, definition) &&
        asl_stored_as(program, definition->type, variable->type))
        variable->definition = definition;
    return variable->definition == definition;
}

static bool takes(const struct asl_program *program, const struct asl_node *node,
                  enum asl_sort sort, struct asl_node *operand)
{
    if (!operand)
        return sort == SORT_NONE || sort == SORT_FILTER || sort == SORT_ARGUMENTS;
    if (sort == SORT_DEFINITION)
        return takes_definition(program, node, operand);
    if (sort == SORT_BODY)
        return operand->routine != node->routine &&
               asl_stored_as(program, operand->type, node->type);
    if (!claim(node, operand))
        return false;
    switch (sort) {
    case SORT_ANY:
        return true;
    case SORT_RESULT:
        return asl_stored_as(program, operand->type, node->type);
    case SORT_RANGE:
        return bind_once(node) && !local_of(node)->type.set &&
               asl_stored_as(program, operand->type, asl_set_type(local_of(node)->type));
    case SORT_FILTER:
        return sort_of(operand->type) == SORT_SCALAR;
    case SORT_ARGUMENTS:
        return operand->op == OP_ARGUMENT;
    default:
        return sort_of(operand->type) == sort;
    }
}

static bool arguments_fit(const struct asl_program *program, const struct asl_node *call)
{
    const struct asl_routine *callee = call->operands[0]->routine;
    const struct asl_node *argument = call->operands[1];
    for (int i = 0; i < callee->parameter_count; i++, argument = argument->operands[1])
        if (!argument ||
            !asl_stored_as(program, argument->operands[0]->type, callee->variables[i].type))
            return false;
    return !argument;
}

/* What the table of operations cannot say. */
static bool particulars_fit(const struct asl_program *program, const struct asl_node *node)
{
    switch (node->op) {
    case OP_TEXT:
        return node->value.text != NULL;
    case OP_VARIABLE:
    case OP_LAZY:
        return asl_in_range(node->index, (size_t)node->routine->variable_count) &&
               asl_stored_as(program, node->routine->variables[node->index].type, node->type);
    case OP_LET:
        return bind_once(node);
    case OP_GLOBAL:
        return asl_in_range(node->index, program->global_count) &&
               asl_is_a(program, program->globals[node->index].type, node->type.index);
    case OP_ATTRIBUTE:
        return asl_in_range(node->index, program->attribute_count) &&
               asl_is_a(program, node->operands[0]->type.index,
                        program->attributes[node->index].owner) &&
               asl_stored_as(program, program->attributes[node->index].type, node->type);
    case OP_CALL:
        return arguments_fit(program, node);
    case OP_UNIQUE:
        return asl_stored_as(program, asl_element_type(node->operands[0]->type), node->type);
    case OP_COLLECT:
        return asl_stored_as(program, node->operands[2]->type, asl_element_type(node->type));
    default:
        return true;
    }
}

static bool well_typed(const struct asl_program *program, const struct asl_node *node)
{
    if ((size_t)node->op >= COUNT_OF(signatures) || node->routine->called ||
        !asl_valid_type(program, node->type))
        return false;
    const struct signature *signature = &signatures[node->op];
    if (signature->result != SORT_ANY && signature->result != sort_of(node->type))
        return false;
    for (int i = 0; i < ASL_OPERANDS; i++)
        if (!takes(program, node, signature->operands[i], node->operands[i]))
            return false;
    return particulars_fit(program, node);
}

static void raise_to(int *value, int least)
{
    if (*value < least)
        *value = least;
}

static void measure(struct asl_node *node)
{
    bool loop = signatures[node->op].operands[0] == SORT_RANGE;
    node->depth = 1;
    node->routine->work++;
    for (int i = 0; i < ASL_OPERANDS; i++) {
        const struct asl_node *operand = node->operands[i];
        if (!operand)
            continue;
        raise_to(&node->depth, operand->depth + 1);
        /* A definition runs once for its LET, however many loops are around its uses. */
        if (node->op != OP_LAZY)
            raise_to(&node->loops, operand->loops + (loop && i > 0));
    }
    if (node->op == OP_CALL) {
        struct asl_routine *callee = node->operands[0]->routine;
        callee->called = true;
        node->routine->work += callee->work;
        raise_to(&node->loops, callee->loops);
    }
    raise_to(&node->routine->loops, node->loops);
}

int asl_add_node(struct asl_program *program, struct asl_node *node, struct error *error)
{
    if (!well_typed(program, node))
        return error_set(error, "operation %zu is malformed", program->code->nodes.count);
    measure(node);
    if (node->depth > ASL_MAX_DEPTH)
        return error_set(error, ASL_TOO_DEEP, ASL_MAX_DEPTH);
    if (node->routine->work > ASL_MAX_WORK)
        return error_set(error, "with its calls written out, this takes more than %d operations",
                         ASL_MAX_WORK);
    if (node->loops > ASL_MAX_LOOPS)
        return error_set(error, "more than %d aggregates run within each other here",
                         ASL_MAX_LOOPS);
    node->id = (int)program->code->nodes.count;
    VEC_PUSH(program->code->nodes, node);
    return 0;
}
