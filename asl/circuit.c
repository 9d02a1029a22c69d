#include "asl/circuit.h"

#include "base/hash.h"

#include <string.h>

void circuit_free(struct circuit *circuit)
{
    VEC_FREE(circuit->gates);
    table_free(&circuit->shared);
    table_free(&circuit->constants);
    arena_free(&circuit->arena);
}

static inline double finite_or_unknown(double number)
{
    return number + (number - number); // NOLINT(misc-redundant-expression): NaN for an infinity
}

static inline double truth_of(bool truth, double a, double b)
{
    return isunordered(a, b) ? NAN : (double)truth;
}

static inline double connect(double a, double b, double decisive)
{
    return a == decisive || b == decisive ? decisive : isunordered(a, b) ? NAN : a;
}

static inline double operate(const struct gate *gate)
{
    double a = *gate->a, b = *gate->b;
    switch (gate->op) {
    case OP_IF:
        return isnan(a) ? a : a != 0 ? b : *gate->c;
    case OP_KNOWN:
        return !isnan(a);
    case OP_NOT:
        return 1 - a;
    case OP_AND:
        return connect(a, b, 0);
    case OP_OR:
        return connect(a, b, 1);
    case OP_NEGATE:
        return -a;
    case OP_ABS:
        return fabs(a);
    case OP_FLOOR:
        return floor(a);
    case OP_SQRT:
        return sqrt(a);
    case OP_FINITE:
        return finite_or_unknown(a);
    case OP_ADD:
        return finite_or_unknown(a + b);
    case OP_SUBTRACT:
        return finite_or_unknown(a - b);
    case OP_MULTIPLY:
        return finite_or_unknown(a * b);
    case OP_DIVIDE:
        return finite_or_unknown(a / b);
    case OP_LARGER:
        return isnan(a) ? a : a > b ? a : b;
    case OP_SMALLER:
        return isnan(a) ? a : a < b ? a : b;
    case OP_LESS:
        return truth_of(a < b, a, b);
    case OP_AT_MOST:
        return truth_of(a <= b, a, b);
    case OP_EQUAL:
        return truth_of(a == b, a, b);
    default:
        return truth_of(a != b, a, b);
    }
}

void circuit_run(const struct circuit *circuit)
{
    for (size_t i = 0; i < circuit->gates.count; i++)
        *circuit->gates.items[i].result = operate(&circuit->gates.items[i]);
}

const double *circuit_constant(struct circuit *circuit, double number)
{
    uint64_t bits;
    number = isnan(number) ? NAN : number + 0.0;
    memcpy(&bits, &number, sizeof bits);
    double *constant = table_get(&circuit->shared, hash_add(0, bits));
    if (!constant) {
        constant = arena_copy(&circuit->arena, &number, sizeof number);
        table_put(&circuit->shared, hash_add(0, bits), constant);
        table_put(&circuit->constants, (uintptr_t)constant, constant);
    }
    return constant;
}

bool circuit_is_constant(const struct circuit *circuit, const double *number)
{
    return table_get(&circuit->constants, (uintptr_t)number) != NULL;
}

/* The result of a gate that has this constant operand and another one, if that needs no work. */
static const double *shortcut(enum asl_op op, const double *constant, const double *other)
{
    if (op == OP_AND || op == OP_OR)
        return isnan(*constant) ? NULL : (*constant != 0) == (op == OP_OR) ? constant : other;
    if (isnan(*constant))
        return constant;
    bool neutral = (op == OP_ADD && *constant == 0) ||
                   (op == OP_LARGER && *constant == -INFINITY) ||
                   (op == OP_SMALLER && *constant == INFINITY);
    return neutral ? other : NULL;
}

static const double *simplify(struct circuit *circuit, const struct gate *gate)
{
    bool a = circuit_is_constant(circuit, gate->a), b = circuit_is_constant(circuit, gate->b);
    if (gate->op == OP_IF)
        return !a ? NULL : isnan(*gate->a) ? gate->a : *gate->a != 0 ? gate->b : gate->c;
    if (a && b)
        return circuit_constant(circuit, operate(gate));
    if (gate->op == OP_SUBTRACT && b && *gate->b == 0)
        return gate->a;
    return a   ? shortcut(gate->op, gate->a, gate->b)
           : b ? shortcut(gate->op, gate->b, gate->a)
               : NULL;
}

const double *circuit_add(struct circuit *circuit, enum asl_op op, const double *a, const double *b,
                          const double *c)
{
    struct gate gate = {op, NULL, a, b ? b : a, c ? c : a};
    uint64_t key =
        hash_add(hash_add(hash_add(hash_add(1, op), (uintptr_t)a), (uintptr_t)b), (uintptr_t)c);
    const double *known = simplify(circuit, &gate);
    known = known ? known : table_get(&circuit->shared, key);
    if (known)
        return known;
    gate.result = arena_alloc(&circuit->arena, sizeof *gate.result);
    VEC_PUSH(circuit->gates, gate);
    table_put(&circuit->shared, key, gate.result);
    return gate.result;
}

void circuit_prune(struct circuit *circuit, const double *const *results, size_t count)
{
    struct table needed = {0};
    for (size_t i = 0; i < count; i++)
        table_put(&needed, (uintptr_t)results[i], circuit);
    for (size_t i = circuit->gates.count; i-- > 0;) {
        const struct gate *gate = &circuit->gates.items[i];
        if (!table_get(&needed, (uintptr_t)gate->result))
            continue;
        table_put(&needed, (uintptr_t)gate->a, circuit);
        table_put(&needed, (uintptr_t)gate->b, circuit);
        table_put(&needed, (uintptr_t)gate->c, circuit);
    }
    size_t kept = 0;
    VEC_EACH (gate, circuit->gates)
        if (table_get(&needed, (uintptr_t)gate->result))
            circuit->gates.items[kept++] = *gate;
    circuit->gates.count = kept;
    table_free(&needed);
    table_free(&circuit->shared);
}
