/* What the tests of the language share. They run from the project's root. */
#pragma once

#include "asl/compile.h"
#include "asl/eval.h"
#include "base/alloc.h"
#include "base/hash.h"
#include "base_support.h"

#include <stdio.h>
#include <string.h>

#define DATA "testsuite/unit/asl/"

/* Holds a test's objects and texts, and the evaluator's. */
static struct arena memory;

static inline int free_memory(void **state)
{
    (void)state;
    arena_free(&memory);
    return 0;
}

#define CASE(name) cmocka_unit_test_teardown(name, free_memory)
#define PRINT(...) arena_printf(&memory, __VA_ARGS__)

static inline char *read_text(const char *path)
{
    FILE *stream = fopen(path, "r");
    if (!stream)
        fail_msg("cannot open %s: run the test from the project's root", path);
    char *text = NULL;
    size_t room = 0;
    assert_true(getdelim(&text, &room, '\0', stream) > 0);
    fclose(stream);
    char *kept = arena_strdup(&memory, text);
    free(text);
    return kept;
}

/* The same numbers in every run. */
static inline size_t random_below(size_t limit)
{
    static uint64_t drawn;
    return hash_add(1, ++drawn) % limit;
}

/* Compiles the text as test.asl, after the tests' data model. */
static inline struct asl_program *try_compile(const char *text, size_t size, const char **messages)
{
    const char *model = read_text(DATA "model.asl");
    struct asl_source sources[] = {{"model.asl", model, strlen(model), ASL_LIBRARY},
                                   {"test.asl", text, size, ASL_USER}};
    char *reported = NULL;
    struct asl_program *program = asl_build(
        &(struct asl_request){
            .bare = true, .sources = sources, .source_count = COUNT_OF(sources), .tests = true},
        &reported, NULL);
    assert_true(!program != !reported);
    *messages = arena_strdup(&memory, reported ? reported : "");
    free(reported);
    return program;
}

static inline struct asl_program *compile_text(const char *text)
{
    const char *messages;
    struct asl_program *program = try_compile(text, strlen(text), &messages);
    if (!program) {
        fail_msg("%s", messages);
        abort();
    }
    return program;
}

/* The library with the named file, or with NULL alone. */
static inline struct asl_program *load_library(const char *path)
{
    char *messages = NULL;
    struct asl_program *program = asl_build(
        &(struct asl_request){.paths = &path, .path_count = path != NULL}, &messages, NULL);
    if (!program) {
        fail_msg("%s", messages);
        abort();
    }
    return program;
}

static inline const struct asl_property *last_property(const struct asl_program *program)
{
    return &program->properties[program->property_count - 1];
}

/* A made-up object of any class; what was not set is unknown. */
struct object {
    const struct asl_program *program;
    int class;
    struct asl_value *values;
};

static inline struct object *new_object(const struct asl_program *program, const char *class)
{
    struct object object = {
        program, asl_find_class(program, class),
        arena_alloc(&memory, program->attribute_count * sizeof(struct asl_value))};
    assert_true(object.class >= 0);
    return arena_copy(&memory, &object, sizeof object);
}

static inline void put(struct object *object, const char *attribute, struct asl_value value)
{
    int index = asl_find_attribute(object->program, object->class, attribute);
    assert_true(index >= 0);
    object->values[index] = value;
}

static inline void put_set(struct object *object, const char *attribute,
                           struct object *const *members, size_t count)
{
    struct asl_value *items = arena_alloc(&memory, count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = asl_object(members[i]);
    struct asl_set set = {count, items, NULL};
    put(object, attribute, asl_set(arena_copy(&memory, &set, sizeof set)));
}

static inline void put_member(struct object *object, const char *attribute, const char *enumeration,
                              const char *member)
{
    for (size_t i = 0; i < object->program->enum_count; i++) {
        const struct asl_enum *candidate = &object->program->enums[i];
        for (size_t k = 0; k < candidate->member_count; k++) {
            if (!strcmp(candidate->name, enumeration) && !strcmp(candidate->members[k], member)) {
                put(object, attribute, asl_number((double)k));
                return;
            }
        }
    }
    fail_msg("%s has no member %s", enumeration, member);
}

static int attribute_reads;

/* The context is the clause: nothing may be read that it does not list. The global is unknown. */
static inline struct asl_value read_object(void *context, const void *address, int index)
{
    const struct asl_clause *clause = context;
    const struct object *object = address;
    if (!object)
        return ASL_UNKNOWN;
    bool listed = false;
    for (size_t i = 0; i < clause->reads.count; i++)
        listed |= clause->reads.items[i] == index;
    assert_true(listed);
    assert_true(asl_is_a(object->program, object->class, object->program->attributes[index].owner));
    attribute_reads++;
    return object->values[index];
}

static inline struct asl_value evaluate(const struct asl_clause *clause,
                                        const struct object *subject)
{
    struct asl_host host = {.read = read_object, .context = (void *)clause, .scratch = &memory};
    return asl_eval(subject->program, clause, subject, &host);
}

/* The Box that model.asl describes. */
static inline struct object *new_box(const struct asl_program *program)
{
    static const double sizes[] = {2, 8, 8, 6};
    static const char *const names[] = {"a", "b", "c", "a"};
    struct object *box = new_object(program, "Box"), *items[4];
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        items[i] = new_object(program, "Item");
        put(items[i], "n", asl_number(sizes[i]));
        put(items[i], "time", asl_number((double)i + 1));
        put(items[i], "name", asl_text(names[i]));
        put(items[i], "box", asl_object(box));
        put(items[i], "gap", i == 1 ? ASL_UNKNOWN : asl_number((double)i));
    }
    put_set(box, "items", items, COUNT_OF(items));
    put_set(box, "none", items, 0);
    put(box, "first", asl_object(items[0]));
    put(box, "name", asl_text("box"));
    put(box, "time", asl_number(1.5));
    put(box, "bytes", asl_number(3072));
    put(box, "in", asl_number(7));
    put_member(box, "colour", "Colour", "Green");
    return box;
}
