/* Which attributes each clause may read. */
#include "asl/checker.h"

struct walk {
    struct asl_code *code;
    unsigned *node_marks, *attribute_marks; /* the last round that reached each */
    unsigned round;
    struct asl_reads *functions; /* by the node that is called, so that each is walked once */
    VEC(int) found;
};

static void note(struct walk *walk, int attribute)
{
    if (walk->attribute_marks[attribute] != walk->round)
        VEC_PUSH(walk->found, attribute);
    walk->attribute_marks[attribute] = walk->round;
}

static void visit(struct walk *walk, const struct asl_node *node)
{
    if (!node || walk->node_marks[node->id] == walk->round)
        return;
    walk->node_marks[node->id] = walk->round;
    if (node->op == OP_ATTRIBUTE)
        note(walk, node->index);
    if (node->op == OP_CALL) {
        struct asl_reads reads = walk->functions[node->operands[0]->id];
        for (size_t i = 0; i < reads.count; i++)
            note(walk, reads.items[i]);
    }
    /* A LET's definition counts only where it is used. */
    for (int i = node->op == OP_LET || node->op == OP_CALL; i < ASL_OPERANDS; i++)
        visit(walk, node->operands[i]);
}

static int compare_indices(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static struct asl_reads reads_of(struct walk *walk, const struct asl_node *node)
{
    walk->round++;
    walk->found.count = 0;
    visit(walk, node);
    VEC_SORT(walk->found, compare_indices);
    size_t count = walk->found.count;
    return (struct asl_reads){
        arena_copy(&walk->code->arena, walk->found.items, count * sizeof(int)), count};
}

/* In the order of the nodes, a function's own calls come before any call of it. */
static void walk_functions(struct walk *walk)
{
    VEC_EACH (node, walk->code->nodes) {
        const struct asl_node *body = (*node)->operands[0];
        if ((*node)->op == OP_CALL && !walk->functions[body->id].items)
            walk->functions[body->id] = reads_of(walk, body);
    }
}

static void find_reads(struct walk *walk, struct asl_clause *const *clauses, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (clauses[i]->entry >= 0)
            clauses[i]->reads = reads_of(walk, walk->code->nodes.items[clauses[i]->entry]);
}

void asl_find_reads(struct asl_program *program)
{
    struct walk walk = {.code = program->code,
                        .functions = xcalloc(program->code->nodes.count, sizeof(struct asl_reads)),
                        .node_marks = xcalloc(program->code->nodes.count, sizeof(unsigned)),
                        .attribute_marks = xcalloc(program->attribute_count, sizeof(unsigned))};
    walk_functions(&walk);
    for (size_t i = 0; i < program->pattern_count; i++) {
        struct asl_pattern *p = &program->patterns[i];
        struct asl_clause *clauses[] = {&p->at, &p->condition, &p->value, &p->cause};
        find_reads(&walk, clauses, COUNT_OF(clauses));
    }
    for (size_t i = 0; i < program->property_count; i++) {
        struct asl_property *p = &program->properties[i];
        struct asl_clause *clauses[] = {&p->condition,  &p->confidence, &p->severity,
                                        &p->ranks,      &p->cause,      &p->advice,
                                        &p->superseded, &p->place,      &p->tune};
        find_reads(&walk, clauses, COUNT_OF(clauses));
    }
    for (size_t i = 0; i < program->figure_count; i++) {
        struct asl_figure *f = &program->figures[i];
        struct asl_clause *clauses[] = {&f->condition, &f->value,  &f->share,     &f->title,
                                        &f->group,     &f->advice, &f->superseded};
        find_reads(&walk, clauses, COUNT_OF(clauses));
    }
    find_reads(&walk, (struct asl_clause *[]){&program->query.value}, 1);
    free(walk.functions);
    free(walk.node_marks);
    free(walk.attribute_marks);
    VEC_FREE(walk.found);
}
