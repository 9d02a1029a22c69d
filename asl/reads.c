/* Which attributes each clause may read. */
#include "asl/checker.h"

struct walk {
    struct asl_program *program;
    unsigned *node_marks, *attribute_marks; /* the last clause that reached each */
    unsigned clause;
    VEC(int) found;
};

static void visit(struct walk *walk, const struct asl_node *node)
{
    if (!node || walk->node_marks[node->id] == walk->clause)
        return;
    walk->node_marks[node->id] = walk->clause;
    if (node->op == OP_ATTRIBUTE && walk->attribute_marks[node->index] != walk->clause) {
        walk->attribute_marks[node->index] = walk->clause;
        VEC_PUSH(walk->found, node->index);
    }
    /* A LET's definition counts only where it is used. */
    for (int i = node->op == OP_LET; i < ASL_OPERANDS; i++)
        visit(walk, node->operands[i]);
}

static int compare_indices(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void find_reads(struct walk *walk, struct asl_clause *const *clauses, size_t count)
{
    struct asl_code *code = walk->program->code;
    for (size_t i = 0; i < count; i++) {
        if (clauses[i]->entry < 0)
            continue;
        walk->clause++;
        walk->found.count = 0;
        visit(walk, code->nodes.items[clauses[i]->entry]);
        VEC_SORT(walk->found, compare_indices);
        clauses[i]->reads = (struct asl_reads){
            arena_copy(&code->arena, walk->found.items, walk->found.count * sizeof(int)),
            walk->found.count};
    }
}

void asl_find_reads(struct asl_program *program)
{
    struct walk walk = {.program = program,
                        .node_marks = xcalloc(program->code->nodes.count, sizeof(unsigned)),
                        .attribute_marks = xcalloc(program->attribute_count, sizeof(unsigned))};
    for (size_t i = 0; i < program->pattern_count; i++) {
        struct asl_pattern *p = &program->patterns[i];
        struct asl_clause *clauses[] = {&p->at, &p->condition, &p->value, &p->cause};
        find_reads(&walk, clauses, COUNT_OF(clauses));
    }
    for (size_t i = 0; i < program->property_count; i++) {
        struct asl_property *p = &program->properties[i];
        struct asl_clause *clauses[] = {&p->condition, &p->confidence, &p->severity,  &p->ranks,
                                        &p->cause,     &p->advice,     &p->superseded};
        find_reads(&walk, clauses, COUNT_OF(clauses));
    }
    free(walk.node_marks);
    free(walk.attribute_marks);
    VEC_FREE(walk.found);
}
