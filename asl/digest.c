/* What a pattern computes, as one number. */
#include "asl/code.h"
#include "base/hash.h"

#include <string.h>

/* `known` has the digests of the nodes that several others use. */
static uint64_t digest_of(const struct asl_program *program, const struct asl_node *node,
                          uint64_t *known)
{
    if (!node)
        return 0;
    if (known[node->id])
        return known[node->id];
    uint64_t key = hash_add(0, node->op), bits = 0;
    if (node->op == OP_LITERAL)
        memcpy(&bits, &node->value.number, sizeof bits);
    key = node->op == OP_ATTRIBUTE ? hash_text(key, program->attributes[node->index].name)
          : node->op == OP_TEXT    ? hash_text(key, node->value.text)
                                   : hash_add(hash_add(key, bits), (uint64_t)node->index);
    for (int i = 0; i < ASL_OPERANDS; i++)
        key = hash_add(key, digest_of(program, node->operands[i], known));
    return known[node->id] = key;
}

uint64_t asl_pattern_digest(const struct asl_program *program, int pattern)
{
    const struct asl_pattern *p = &program->patterns[pattern];
    const struct asl_clause *clauses[] = {&p->at, &p->condition, &p->value, &p->cause};
    uint64_t *known = xcalloc(program->code->nodes.count, sizeof *known);
    uint64_t key = hash_text(hash_text(0, p->name), program->classes[p->subject].name);
    for (size_t i = 0; i < COUNT_OF(clauses); i++)
        if (clauses[i]->entry >= 0)
            key = hash_add(
                key, digest_of(program, program->code->nodes.items[clauses[i]->entry], known));
    free(known);
    return key;
}
