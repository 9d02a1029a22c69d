/* Finds the part of a truth that makes it false or unknown, and puts that into words. */
#include "asl/machine.h"

#include <string.h>

enum { MOST_REASONS = 4 };

/* Passes readings on to the host, and remembers the first that was unknown. */
struct witness {
    const struct machine *machine;
    const struct asl_attribute *unknown;
};

static struct asl_value watch_read(void *context, const void *object, int index)
{
    struct witness *witness = context;
    const struct asl_host *host = &witness->machine->host;
    struct asl_value value = host->read(host->context, object, index);
    if (object && !value.known && !witness->unknown)
        witness->unknown = &witness->machine->program->attributes[index];
    return value;
}

static const char *why_unknown(const struct asl_node *node, struct slot *slots,
                               const struct machine *m)
{
    for (int i = 0; i < node->routine->variable_count; i++)
        slots[i].ready = false;
    struct witness witness = {.machine = m};
    struct asl_host host = {.read = watch_read, .context = &witness, .scratch = m->host.scratch};
    asl_run(node, slots, &(struct machine){host, m->program, NULL});
    for (int i = 0; i < node->routine->variable_count; i++)
        slots[i].ready = false;
    if (!witness.unknown)
        return "it divides by zero, takes the extreme of an empty set, or needs an earlier run";
    return arena_printf(m->host.scratch, "%s.%s is not known",
                        m->program->classes[witness.unknown->owner].name, witness.unknown->name);
}

/* With more digits than advice has, since two values may differ little. */
static const char *side(const struct asl_node *node, struct slot *slots, const struct machine *m)
{
    struct asl_value value = asl_run(node, slots, m);
    struct asl_type type = node->type;
    struct arena *arena = m->host.scratch;
    if (type.kind == ASL_TEXT)
        return arena_printf(arena, "\"%s\"", value.text);
    if (type.kind != ASL_NUMBER || type.time < 0 || type.bytes < 0 || type.time + type.bytes > 1)
        return asl_format(m->program, type, value, arena);
    return arena_printf(arena, "%.6g%s", value.number + 0.0,
                        type.time    ? " s"
                        : type.bytes ? " B"
                                     : "");
}

static const char *describe(const struct asl_node *node, struct asl_value value, struct slot *slots,
                            const struct machine *m)
{
    struct arena *arena = m->host.scratch;
    const char *source = node->source ? node->source : "a part of it";
    if (!value.known)
        return arena_printf(arena, "%s is unknown, as %s", source, why_unknown(node, slots, m));
    const char *text = arena_printf(arena, "%s is %s", source, asl_true(value) ? "true" : "false");
    const struct asl_node *test = node->op == OP_NOT ? node->operands[0] : node;
    if ((test->op < OP_LESS || test->op > OP_SAME_TEXT) && test->op != OP_CONTAINS)
        return text;
    return arena_printf(arena, "%s (%s against %s)", text,
                        side(test->operands[test->mirrored], slots, m),
                        side(test->operands[!test->mirrored], slots, m));
}

struct inquest {
    const struct machine *machine;
    int reasons;
};

static const char *explain(struct inquest *inquest, const struct asl_node *node, bool wanted,
                           struct slot *slots);

/* One operand is enough to spoil what needs both; a known one says more. */
static const char *explain_pair(struct inquest *inquest, const struct asl_node *node, bool wanted,
                                struct slot *slots)
{
    const struct asl_node *a = node->operands[0], *b = node->operands[1];
    struct asl_value first = asl_run(a, slots, inquest->machine),
                     second = asl_run(b, slots, inquest->machine);
    if ((node->op == OP_AND) == wanted) {
        bool later =
            first.known ? asl_true(first) == wanted : second.known && asl_true(second) != wanted;
        return explain(inquest, later ? b : a, wanted, slots);
    }
    const char *text = explain(inquest, a, wanted, slots);
    if (inquest->reasons >= MOST_REASONS)
        return text;
    return arena_printf(inquest->machine->host.scratch, "%s, and %s", text,
                        explain(inquest, b, wanted, slots));
}

static const char *explain(struct inquest *inquest, const struct asl_node *node, bool wanted,
                           struct slot *slots)
{
    const struct machine *m = inquest->machine;
    if (node->op == OP_AND || node->op == OP_OR)
        return explain_pair(inquest, node, wanted, slots);
    if (node->op == OP_NOT && node->operands[0]->op != OP_SAME_TEXT &&
        node->operands[0]->op != OP_SAME_OBJECT)
        return explain(inquest, node->operands[0], !wanted, slots);
    if (node->op == OP_LET)
        slots[node->index].ready = false;
    if (node->op == OP_LAZY || node->op == OP_LET)
        return explain(inquest, node->operands[node->op == OP_LET], wanted, slots);
    if (node->op == OP_CALL && node->source && node->operands[1]) {
        struct slot inner[node->operands[0]->routine->variable_count + 1];
        asl_pass_arguments(node, slots, inner, m);
        return arena_printf(m->host.scratch, "in %s, %s", node->source,
                            explain(inquest, node->operands[0], wanted, inner));
    }
    inquest->reasons++;
    return describe(node, asl_run(node, slots, m), slots, m);
}

const char *asl_why_not(const struct asl_node *node, struct slot *slots, const struct machine *m)
{
    return asl_true(asl_run(node, slots, m))
               ? NULL
               : explain(&(struct inquest){.machine = m}, node, true, slots);
}

const char *asl_why(const struct asl_program *program, const struct asl_clause *clause,
                    const void *subject, const struct asl_host *host)
{
    const struct asl_node *node = program->code->nodes.items[clause->entry];
    struct slot slots[node->routine->variable_count + 1];
    memset(slots, 0, sizeof slots);
    slots[0].value = asl_object(subject);
    return asl_why_not(node, slots, &(struct machine){*host, program, NULL});
}
