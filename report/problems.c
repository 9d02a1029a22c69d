#include "report/problems.h"

#include "base/hash.h"
#include "base/table.h"

#include <math.h>
#include <string.h>

typedef VEC(int) number_list;

/* Equal for findings that belong to one problem. */
static uint64_t problem_key(struct db_snapshot *snapshot, const struct db_finding *finding)
{
    const struct db_hypothesis *hypothesis = db_find_hypothesis(snapshot, finding->hypothesis);
    const struct db_place *cause = db_find_place(snapshot, finding->cause);
    uint64_t key = hash_add((uint64_t)hypothesis->step, cause != NULL);
    if (!cause)
        return hash_text(hash_text(key, hypothesis->property), finding->advice);
    /* The file tells static functions of one name apart. */
    key = hash_text(hash_text(key, cause->object), cause->path);
    return cause->function ? hash_text(key, cause->function) : hash_add(key, cause->offset);
}

/* The most general problem that the finding refines, or the finding itself. */
static const struct db_finding *root_of(const struct table *by_id, const struct db_finding *finding)
{
    for (int i = 0; i < DB_DEPTH; i++) {
        const struct db_finding *parent = table_get(by_id, (uint64_t)finding->parent);
        if (!parent || parent->observation)
            break;
        finding = parent;
    }
    return finding;
}

static struct part *find_part(struct part *parts, size_t count, const char *property)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(parts[i].property, property) == 0)
            return &parts[i];
    return NULL;
}

static struct part *part_of(struct problem *problem, const char *property)
{
    if (!find_part(problem->parts.items, problem->parts.count, property))
        VEC_PUSH(problem->parts, (struct part){.property = property});
    return find_part(problem->parts.items, problem->parts.count, property);
}

static struct part *refinement_of(struct part *part, const char *property)
{
    if (!find_part(part->refinements.items, part->refinements.count, property))
        VEC_PUSH(part->refinements, (struct part){.property = property});
    return find_part(part->refinements.items, part->refinements.count, property);
}

static void add_numbers(number_list *list, struct db_numbers numbers)
{
    for (size_t i = 0; i < numbers.count; i++)
        VEC_PUSH(*list, numbers.items[i]);
}

static struct db_numbers keep_numbers(number_list *list, struct arena *arena)
{
    struct db_numbers numbers = {arena_copy(arena, list->items, list->count * sizeof(int)),
                                 list->count};
    VEC_FREE(*list);
    return numbers;
}

static void add_up(struct part *part, struct arena *arena)
{
    number_list ranks = {0}, cause_ranks = {0};
    struct db_finding *sum = &part->sum;
    VEC_EACH (each, part->findings) {
        const struct db_finding *finding = *each;
        add_numbers(&ranks, finding->ranks);
        add_numbers(&cause_ranks, finding->cause_ranks);
        if (each == part->findings.items) {
            *sum = *finding;
            continue;
        }
        sum->severity += finding->severity;
        sum->seconds += finding->seconds;
        sum->cause_seconds += finding->cause_seconds;
        sum->confidence = fmin(sum->confidence, finding->confidence);
        sum->cause_indirect |= finding->cause_indirect;
    }
    sum->ranks = keep_numbers(&ranks, arena);
    sum->cause_ranks = keep_numbers(&cause_ranks, arena);
}

static int compare_parts(const void *left, const void *right)
{
    const struct db_finding *a = &((const struct part *)left)->sum;
    const struct db_finding *b = &((const struct part *)right)->sum;
    double first = fmax(a->severity, -1), second = fmax(b->severity, -1);
    if (first != second)
        return first > second ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static int compare_problems(const void *left, const void *right)
{
    return compare_parts(((const struct problem *)left)->parts.items,
                         ((const struct problem *)right)->parts.items);
}

static void finish(struct problem *problem, struct db_snapshot *snapshot, struct arena *arena)
{
    number_list experiments = {0};
    VEC_EACH (part, problem->parts) {
        add_up(part, arena);
        VEC_EACH (refinement, part->refinements)
            add_up(refinement, arena);
        VEC_SORT(part->refinements, compare_parts);
        VEC_EACH (finding, part->findings)
            add_numbers(&experiments,
                        db_find_hypothesis(snapshot, (*finding)->hypothesis)->experiments);
    }
    VEC_SORT(problem->parts, compare_parts);
    problem->experiments = keep_numbers(&experiments, arena);
}

struct problems problems_collect(struct db_snapshot *snapshot)
{
    struct table by_id = {0}, by_key = {0};
    VEC_EACH (finding, snapshot->findings)
        table_put(&by_id, (uint64_t)finding->id, finding);
    VEC_EACH (finding, snapshot->findings) {
        if (finding->observation)
            continue;
        const struct db_finding *root = root_of(&by_id, finding);
        struct problem *problem =
            table_ensure(&by_key, problem_key(snapshot, root), sizeof *problem);
        struct part *part =
            part_of(problem, db_find_hypothesis(snapshot, root->hypothesis)->property);
        if (root != finding)
            part = refinement_of(part, db_find_hypothesis(snapshot, finding->hypothesis)->property);
        VEC_PUSH(part->findings, finding);
    }
    struct problems problems = {0};
    TABLE_EACH (struct problem, problem, by_key) {
        finish(problem, snapshot, &problems.arena);
        VEC_PUSH(problems.list, *problem);
    }
    VEC_SORT(problems.list, compare_problems);
    table_free_values(&by_key);
    table_free(&by_id);
    return problems;
}

void problems_free(struct problems *problems)
{
    VEC_EACH (problem, problems->list) {
        VEC_EACH (part, problem->parts) {
            VEC_EACH (refinement, part->refinements)
                VEC_FREE(refinement->findings);
            VEC_FREE(part->refinements);
            VEC_FREE(part->findings);
        }
        VEC_FREE(problem->parts);
    }
    VEC_FREE(problems->list);
    arena_free(&problems->arena);
}
