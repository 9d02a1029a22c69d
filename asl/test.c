/* TEST blocks. Each made-up object is a parameter of the test's routine, and the test itself is the
 * evaluator's host. */
#include "asl/checker.h"
#include "asl/machine.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const double TOLERANCE = 1e-3; /* of an expectation that is one == between numbers */

enum { COUNTERPART = -2 }; /* stands for the attribute in `EARLIER = object` */

struct given {
    int attribute;
    bool listed; /* the nodes are the elements of a set */
    struct asl_node **nodes;
    size_t count;
    struct asl_value value;
};

struct made {
    const char *name;
    int class;
    struct given *givens;
    size_t count;
};

struct expectation {
    const struct token *at;
    const struct asl_node *node;
};

struct test {
    const struct definition *definition;
    struct made *objects;
    struct expectation *expectations;
    size_t object_count, expectation_count;
};

/* Checking */

static void declare_object(struct checker *c, struct test *test, const struct item *item)
{
    struct asl_type type;
    bool typed = asl_resolve_type(c, item->type, &type) == 0;
    if (typed && type.kind != ASL_OBJECT) {
        ERROR(c, item->type.names.first,
              "a test makes up objects of a CLASS or an EVENT, but %s is neither",
              asl_type_name(c, type));
        typed = false;
    }
    const struct symbol *global = asl_lookup(c, SPACE_VALUE, item->name->text);
    if (typed && global && global->definition->syntax->kind == DECLARE_GLOBAL &&
        global->definition->type.index != type.index)
        ERROR(c, item->name, "'%s' must be a %s", item->name->text,
              asl_type_name(c, global->definition->type));
    asl_bind(c, item->name, typed ? &type : NULL, NULL, NULL);
    test->objects[test->object_count++] =
        (struct made){item->name->text, typed ? type.index : -1,
                      arena_alloc(c->arena, (size_t)item->parts.count * sizeof(struct given)), 0};
}

static struct given *find_given(const struct made *object, int attribute)
{
    for (size_t i = 0; i < object->count; i++)
        if (object->givens[i].attribute == attribute)
            return &object->givens[i];
    return NULL;
}

static void check_given(struct checker *c, struct made *object, const struct item *item)
{
    const struct token *name = item->name;
    bool earlier =
        !strcasecmp(name->text, "EARLIER") && !asl_lookup_attribute(c, object->class, name->text);
    int attribute = earlier ? COUNTERPART : asl_resolve_attribute(c, object->class, name);
    if (attribute == -1)
        return;
    struct asl_type type =
        earlier ? asl_object_type(object->class) : c->program->attributes[attribute].type;
    const char *role = arena_printf(c->arena, "'%s'", name->text);
    if (find_given(object, attribute)) {
        ERROR(c, name, "'%s' already has its %s", object->name, role);
        return;
    }
    if (!item->value && !type.set) {
        ERROR(c, name, "%s must be %s, but this is a set", role, asl_type_name(c, type));
        return;
    }
    struct given *given = &object->givens[object->count++];
    *given = (struct given){
        .attribute = attribute,
        .listed = !item->value,
        .nodes = arena_alloc(c->arena, (size_t)(item->parts.count + 1) * sizeof *given->nodes)};
    if (item->value)
        given->nodes[given->count++] = asl_check_as(c, item->value, type, role);
    for (const struct item *part = item->parts.first; part; part = part->next)
        given->nodes[given->count++] =
            asl_check_as(c, part->value, asl_element_type(type),
                         arena_printf(c->arena, "each element of %s", role));
}

static void check_expectation(struct checker *c, struct test *test, const struct item *item)
{
    if (strcasecmp(item->name->text, "EXPECT") != 0) {
        struct suggestion suggestion = {.wrong = item->name->text};
        asl_consider(&suggestion, "EXPECT");
        ERROR(c, item->name, "a test has no clause '%s'%s", item->name->text,
              asl_hint(&suggestion, c->arena));
    }
    test->expectations[test->expectation_count++] = (struct expectation){
        item->value->span.first, asl_check_as(c, item->value, asl_plain_type(ASL_BOOL), "EXPECT")};
}

void asl_define_test(struct checker *c)
{
    const struct declaration *syntax = c->current->syntax;
    size_t room = (size_t)syntax->items.count;
    struct test *test = arena_alloc(c->arena, sizeof *test);
    *test = (struct test){.definition = c->current,
                          .objects = arena_alloc(c->arena, room * sizeof *test->objects),
                          .expectations = arena_alloc(c->arena, room * sizeof *test->expectations)};
    table_put(&c->tests, (uintptr_t)c->current, test);
    for (const struct item *item = syntax->items.first; item && !c->messages->stopped;
         item = item->next)
        if (!item->value)
            declare_object(c, test, item);
    c->current->routine->parameter_count = c->current->routine->variable_count;
    struct made *object = test->objects;
    for (const struct item *item = syntax->items.first; item && !c->messages->stopped;
         item = item->next) {
        if (item->value) {
            check_expectation(c, test, item);
            continue;
        }
        for (const struct item *part = item->parts.first; part && object->class >= 0;
             part = part->next)
            check_given(c, object, part);
        object++;
    }
    if (!test->expectation_count)
        ERROR(c, syntax->name, "this test has no EXPECT");
}

/* Running */

/* The test's objects as they are so many runs back. */
struct stage {
    const struct asl_program *program;
    const struct test *test;
    int age;
    struct arena *arena;
};

static const void *counterpart_of(void *context, const void *object, int class)
{
    (void)context, (void)class;
    const struct given *given = object ? find_given(object, COUNTERPART) : NULL;
    return given && given->value.known ? given->value.object : NULL;
}

/* A global that the test leaves out has no attribute that is known. */
static struct asl_value read_global(const struct stage *stage, int index)
{
    static const struct made blank;
    const void *found = NULL;
    for (size_t i = 0; i < stage->test->object_count; i++)
        if (!strcmp(stage->test->objects[i].name, stage->program->globals[index].name))
            found = &stage->test->objects[i];
    for (int i = 0; i < stage->age; i++)
        found = counterpart_of(NULL, found, 0);
    return asl_object(found ? found : &blank);
}

static struct asl_value read_made(void *context, const void *object, int index)
{
    if (!object)
        return read_global(context, index);
    const struct given *given = find_given(object, index);
    return given ? given->value : ASL_UNKNOWN;
}

static const struct asl_host *stage_before(void *context)
{
    const struct stage *stage = context;
    struct stage *before = arena_copy(stage->arena, stage, sizeof *stage);
    before->age++;
    return arena_copy(
        stage->arena,
        &(struct asl_host){read_made, before, stage->arena, stage_before, counterpart_of},
        sizeof(struct asl_host));
}

static void work_out(struct given *given, struct slot *slots, const struct machine *m)
{
    struct asl_value *items = arena_alloc(m->host.scratch, given->count * sizeof *items);
    for (size_t i = 0; i < given->count; i++)
        items[i] = asl_run(given->nodes[i], slots, m);
    given->value =
        given->listed
            ? asl_set(arena_copy(m->host.scratch, &(struct asl_set){given->count, items, NULL},
                                 sizeof(struct asl_set)))
            : items[0];
}

static bool nearly_equal(const struct asl_node *node, struct slot *slots, const struct machine *m)
{
    if (node->op != OP_EQUAL)
        return false;
    struct asl_value a = asl_run(node->operands[0], slots, m),
                     b = asl_run(node->operands[1], slots, m);
    return a.known && b.known && fabs(a.number - b.number) <= TOLERANCE * fabs(b.number);
}

static void run_test(struct checker *c, const struct test *test)
{
    struct stage stage = {c->program, test, 0, c->arena};
    struct machine machine = {
        {read_made, &stage, c->arena, stage_before, counterpart_of}, c->program, NULL};
    struct slot *slots =
        arena_alloc(c->arena, (size_t)test->definition->routine->variable_count * sizeof *slots);
    for (size_t i = 0; i < test->object_count; i++)
        slots[i].value = asl_object(&test->objects[i]);
    for (const struct made *object = test->objects; object < test->objects + test->object_count;
         object++)
        for (size_t i = 0; i < object->count; i++)
            work_out(&object->givens[i], slots, &machine);
    bool passed = true;
    for (size_t i = 0; i < test->expectation_count; i++) {
        const struct asl_node *node = test->expectations[i].node;
        const char *why =
            nearly_equal(node, slots, &machine) ? NULL : asl_why_not(node, slots, &machine);
        if (why)
            ERROR(c, test->expectations[i].at, "test \"%s\" fails: %s",
                  test->definition->syntax->name->text, why);
        passed &= !why;
    }
    c->program->tests_passed += passed;
}

void asl_run_tests(struct checker *c)
{
    TABLE_EACH (const struct test, test, c->tests)
        run_test(c, test);
}
