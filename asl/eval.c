/* One handler an operation. A handler trusts its node: asl_add_node has checked it. */
#include "asl/machine.h"

#include "base/hash.h"
#include "base/units.h"

#include <string.h>

/* `slots` holds the variables of the node's routine. */
#define HANDLER(name)                                                                              \
    static struct asl_value run_##name(const struct asl_node *node __attribute__((unused)),        \
                                       struct slot *slots __attribute__((unused)),                 \
                                       const struct machine *m __attribute__((unused)))
#define OPERAND(i) run(node->operands[i], slots, m)

enum { SET, FILTER, ELEMENT, KEY };

static inline struct asl_value run(const struct asl_node *node, struct slot *slots,
                                   const struct machine *m);

/* For a result that is finite if its operands are. */
static inline struct asl_value scalar(double number)
{
    return (struct asl_value){.known = true, .number = number};
}

HANDLER(nothing)
{
    return ASL_UNKNOWN;
}

HANDLER(literal)
{
    return node->value;
}

HANDLER(variable)
{
    return slots[node->index].value;
}

HANDLER(lazy)
{
    struct slot *slot = &slots[node->index];
    if (!slot->ready)
        *slot = (struct slot){OPERAND(0), true};
    return slot->value;
}

HANDLER(let)
{
    slots[node->index].ready = false;
    return OPERAND(1);
}

HANDLER(global)
{
    return m->host.read(m->host.context, NULL, node->index);
}

HANDLER(attribute)
{
    struct asl_value owner = OPERAND(0);
    return owner.known ? m->host.read(m->host.context, owner.object, node->index) : ASL_UNKNOWN;
}

static inline void clear_locals(const struct asl_routine *routine, struct slot *slots)
{
    for (int i = routine->parameter_count; i < routine->variable_count; i++)
        slots[i].value.known = slots[i].ready = false;
}

static struct asl_value recall(const struct asl_node *body, struct slot *slots,
                               const struct machine *m)
{
    uint64_t key = hash_add(hash_add(0, (uintptr_t)slots[0].value.object), (uint64_t)body->id);
    const struct asl_value *known = table_get(m->results, key);
    if (known)
        return *known;
    struct asl_value result = run(body, slots, m);
    table_put(m->results, key, arena_copy(m->host.scratch, &result, sizeof result));
    return result;
}

static bool takes_one_object(const struct asl_routine *routine)
{
    return routine->parameter_count == 1 && routine->variables[0].type.kind == ASL_OBJECT &&
           !routine->variables[0].type.set;
}

void asl_pass_arguments(const struct asl_node *call, struct slot *slots, struct slot *inner,
                        const struct machine *m)
{
    struct slot *next = inner;
    for (const struct asl_node *rest = call->operands[1]; rest; rest = rest->operands[1])
        (next++)->value = run(rest->operands[0], slots, m);
    clear_locals(call->operands[0]->routine, inner);
}

HANDLER(call)
{
    const struct asl_node *body = node->operands[0];
    struct slot inner[body->routine->variable_count + 1];
    asl_pass_arguments(node, slots, inner, m);
    if (m->results && takes_one_object(body->routine) && inner[0].value.known)
        return recall(body, inner, m);
    return run(body, inner, m);
}

/* Objects become their counterparts, and LETs are worked out anew. */
HANDLER(earlier)
{
    const struct asl_host *host = m->host.earlier ? m->host.earlier(m->host.context) : NULL;
    if (!host)
        return ASL_UNKNOWN;
    struct slot inner[node->routine->variable_count + 1];
    for (int i = 0; i < node->routine->variable_count; i++) {
        const struct asl_variable *variable = &node->routine->variables[i];
        struct asl_value value = variable->definition ? ASL_UNKNOWN : slots[i].value;
        if (value.known && variable->type.kind == ASL_OBJECT)
            value = variable->type.set ? ASL_UNKNOWN
                                       : asl_object(m->host.counterpart(
                                             m->host.context, value.object, variable->type.index));
        inner[i] = (struct slot){.value = value};
    }
    return run(node->operands[0], inner, &(struct machine){*host, m->program, NULL});
}

HANDLER(choose)
{
    struct asl_value condition = OPERAND(0);
    return condition.known ? OPERAND(condition.number != 0 ? 1 : 2) : ASL_UNKNOWN;
}

HANDLER(known)
{
    return scalar(OPERAND(0).known);
}

static inline bool is_truth(struct asl_value value, bool truth)
{
    return value.known && (value.number != 0) == truth;
}

/* AND and OR: one operand that is `decisive` settles the result, whatever the other is. */
static inline struct asl_value connect(const struct asl_node *node, struct slot *slots,
                                       const struct machine *m, bool decisive)
{
    struct asl_value a = OPERAND(0);
    if (is_truth(a, decisive))
        return a;
    struct asl_value b = OPERAND(1);
    return a.known || is_truth(b, decisive) ? b : ASL_UNKNOWN;
}

HANDLER(conjunction)
{
    return connect(node, slots, m, false);
}

HANDLER(disjunction)
{
    return connect(node, slots, m, true);
}

#define UNARY(name, result)                                                                        \
    HANDLER(name)                                                                                  \
    {                                                                                              \
        struct asl_value operand = OPERAND(0);                                                     \
        if (!operand.known)                                                                        \
            return ASL_UNKNOWN;                                                                    \
        double a = operand.number;                                                                 \
        return result;                                                                             \
    }

#define BINARY(name, result)                                                                       \
    HANDLER(name)                                                                                  \
    {                                                                                              \
        struct asl_value left = OPERAND(0), right = OPERAND(1);                                    \
        if (!left.known || !right.known)                                                           \
            return ASL_UNKNOWN;                                                                    \
        double a = left.number, b = right.number;                                                  \
        return result;                                                                             \
    }

UNARY(negation, scalar(a == 0))
UNARY(negate, scalar(-a))
UNARY(absolute, scalar(fabs(a)))
UNARY(root, asl_number(sqrt(a)))
UNARY(round_down, scalar(floor(a)))
UNARY(finite, asl_number(a))
BINARY(add, asl_number(a + b))
BINARY(subtract, asl_number(a - b))
BINARY(multiply, asl_number((a) * (b)))
BINARY(divide, asl_number(a / b))
BINARY(larger, scalar(a > b ? a : b))
BINARY(smaller, scalar(a < b ? a : b))
BINARY(less, scalar(a < b))
BINARY(at_most, scalar(a <= b))
BINARY(equal, scalar(a == b))
BINARY(unequal, scalar(a != b))

static bool alike(enum asl_kind kind, struct asl_value a, struct asl_value b)
{
    if (kind == ASL_TEXT)
        return !strcmp(a.text, b.text);
    return kind == ASL_OBJECT ? a.object == b.object : a.number == b.number;
}

HANDLER(same)
{
    struct asl_value a = OPERAND(0), b = OPERAND(1);
    return a.known && b.known ? scalar(alike(node->operands[0]->type.kind, a, b)) : ASL_UNKNOWN;
}

HANDLER(contains)
{
    struct asl_value a = OPERAND(0), b = OPERAND(1);
    return a.known && b.known ? scalar(strstr(a.text, b.text) != NULL) : ASL_UNKNOWN;
}

/* The length of as many whole UTF-8 characters as fit in `room` bytes. */
static size_t fitting_length(const char *text, size_t room)
{
    size_t length = strnlen(text, room);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

HANDLER(join)
{
    struct asl_value a = OPERAND(0), b = OPERAND(1);
    if (!a.known || !b.known)
        return ASL_UNKNOWN;
    size_t head = fitting_length(a.text, ASL_MAX_TEXT);
    size_t tail = fitting_length(b.text, ASL_MAX_TEXT - head);
    char *text = arena_alloc(m->host.scratch, head + tail + 1);
    memcpy(mempcpy(text, a.text, head), b.text, tail);
    return asl_text(text);
}

HANDLER(format)
{
    return asl_text(asl_format(m->program, node->operands[0]->type, OPERAND(0), m->host.scratch));
}

HANDLER(percent)
{
    struct asl_value share = OPERAND(0);
    if (!share.known)
        return asl_text(asl_format(m->program, node->type, share, m->host.scratch));
    return asl_text(arena_strdup(m->host.scratch, units_percent(share.number + 0.0).text));
}

HANDLER(size)
{
    struct asl_value set = OPERAND(0);
    if (!set.known)
        return ASL_UNKNOWN;
    double size = set.set->weights ? 0 : (double)set.set->count;
    for (size_t i = 0; set.set->weights && i < set.set->count; i++)
        size += set.set->weights[i];
    return scalar(size);
}

HANDLER(unique)
{
    struct asl_value set = OPERAND(0);
    if (!set.known || set.set->count == 0)
        return ASL_UNKNOWN;
    const struct asl_value *items = set.set->items;
    for (size_t i = 0; i < set.set->count; i++)
        if (!items[i].known || !alike(node->type.kind, items[0], items[i]))
            return ASL_UNKNOWN;
    return items[0];
}

struct loop {
    const struct asl_value *items;
    const double *weights;
    size_t count, next;
    bool known; /* so far, the set and every filter and element were */
    struct asl_value value;
};

static inline struct loop start_loop(struct asl_value set)
{
    if (!set.known)
        return (struct loop){.known = false};
    return (struct loop){set.set->items, set.set->weights, set.set->count, .known = true};
}

static inline double weight_of(const struct loop *loop)
{
    return loop->weights ? loop->weights[loop->next - 1] : 1;
}

/* Moves to the next item that passes the filter, and evaluates that operand for it. */
static inline bool advance(struct loop *loop, int operand, const struct asl_node *node,
                           struct slot *slots, const struct machine *m)
{
    while (loop->next < loop->count) {
        slots[node->index].value = loop->items[loop->next++];
        struct asl_value passes = node->operands[FILTER] ? OPERAND(FILTER) : scalar(1);
        if (is_truth(passes, false))
            continue;
        loop->value = passes.known ? OPERAND(operand) : ASL_UNKNOWN;
        loop->known = loop->value.known;
        return loop->known;
    }
    return false;
}

HANDLER(total)
{
    struct loop loop = start_loop(OPERAND(SET));
    double sum = 0, count = 0;
    while (advance(&loop, ELEMENT, node, slots, m)) {
        sum += weight_of(&loop) * (node->op == OP_COUNT ? 1 : loop.value.number);
        count += weight_of(&loop);
    }
    return loop.known ? asl_number(node->op == OP_AVG ? sum / count : sum) : ASL_UNKNOWN;
}

/* Welford's recurrence stays exact for large values that differ little, such as clock readings. */
HANDLER(deviation)
{
    struct loop loop = start_loop(OPERAND(SET));
    double count = 0, mean = 0, squares = 0;
    while (advance(&loop, ELEMENT, node, slots, m)) {
        double step = loop.value.number - mean;
        count += weight_of(&loop);
        mean += step * weight_of(&loop) / count;
        squares += weight_of(&loop) * step * (loop.value.number - mean);
    }
    return loop.known ? asl_number(sqrt(squares / count)) : ASL_UNKNOWN;
}

HANDLER(extreme)
{
    struct loop loop = start_loop(OPERAND(SET));
    int key = node->operands[KEY] ? KEY : ELEMENT;
    bool largest = node->op == OP_MAX || node->op == OP_ARGMAX;
    const struct asl_value *winner = NULL;
    double best = 0;
    while (advance(&loop, key, node, slots, m))
        if (!winner || (largest ? loop.value.number > best : loop.value.number < best)) {
            best = loop.value.number;
            winner = &loop.items[loop.next - 1];
        }
    if (!loop.known || !winner)
        return ASL_UNKNOWN;
    slots[node->index].value = *winner;
    return key == KEY ? OPERAND(ELEMENT) : scalar(best);
}

HANDLER(quantify)
{
    struct loop loop = start_loop(OPERAND(SET));
    bool decisive = node->op == OP_EXISTS;
    for (size_t i = 0; i < loop.count; i++) {
        slots[node->index].value = loop.items[i];
        struct asl_value holds = OPERAND(ELEMENT);
        if (is_truth(holds, decisive))
            return holds;
        loop.known &= holds.known;
    }
    return loop.known ? scalar(!decisive) : ASL_UNKNOWN;
}

static uint64_t hash_value(enum asl_kind kind, struct asl_value value)
{
    if (kind == ASL_TEXT)
        return hash_text(0, value.text);
    if (kind == ASL_OBJECT)
        return hash_add(0, (uintptr_t)value.object);
    double number = value.number + 0.0;
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return hash_add(0, bits);
}

/* Keeps the first of equal elements, which it finds in a hash table in the scratch arena. */
HANDLER(collect)
{
    struct loop loop = start_loop(OPERAND(SET));
    struct asl_set *set = arena_alloc(m->host.scratch, sizeof *set);
    struct asl_value *items = arena_alloc(m->host.scratch, loop.count * sizeof *items);
    double *weights = loop.weights && node->type.kind == ASL_OBJECT
                          ? arena_alloc(m->host.scratch, loop.count * sizeof *weights)
                          : NULL;
    size_t room = 2 * loop.count + 1;
    const struct asl_value **seen = arena_alloc(m->host.scratch, room * sizeof *seen);
    while (advance(&loop, ELEMENT, node, slots, m)) {
        size_t i = hash_value(node->type.kind, loop.value) % room;
        while (seen[i] && !alike(node->type.kind, *seen[i], loop.value))
            i = (i + 1) % room;
        if (!seen[i]) {
            if (weights)
                weights[set->count] = weight_of(&loop);
            items[set->count] = loop.value;
            seen[i] = &items[set->count++];
        }
    }
    set->items = items;
    set->weights = weights;
    return loop.known ? asl_set(set) : ASL_UNKNOWN;
}

static struct asl_value (*const handlers[])(const struct asl_node *, struct slot *,
                                            const struct machine *) = {
#define X(name, handler, ...) run_##handler,
    ASL_OPCODES(X)
#undef X
};

/* Half of all nodes are variables and literals, which are spared the indirect call. */
static inline struct asl_value run(const struct asl_node *node, struct slot *slots,
                                   const struct machine *m)
{
    if (node->op == OP_VARIABLE)
        return run_variable(node, slots, m);
    if (node->op == OP_LITERAL)
        return run_literal(node, slots, m);
    return handlers[node->op](node, slots, m);
}

struct asl_value asl_run(const struct asl_node *node, struct slot *slots, const struct machine *m)
{
    return run(node, slots, m);
}

struct asl_value asl_eval_once(const struct asl_program *program, const struct asl_clause *clause,
                               const void *subject, const struct asl_host *host,
                               struct table *results)
{
    if (clause->entry < 0)
        return ASL_UNKNOWN;
    const struct asl_node *node = program->code->nodes.items[clause->entry];
    struct machine machine = {host ? *host : (struct asl_host){0}, program, results};
    struct slot slots[node->routine->variable_count + 1];
    slots[0].value = asl_object(subject);
    clear_locals(node->routine, slots);
    return run(node, slots, &machine);
}

struct asl_value asl_eval(const struct asl_program *program, const struct asl_clause *clause,
                          const void *subject, const struct asl_host *host)
{
    return asl_eval_once(program, clause, subject, host, NULL);
}
