/* Programs as bytes: they come back the same, and damaged ones are refused or safe to run. */
#include "asl_support.h"

#include "asl/code.h"

static struct asl_program *decode(const uint8_t *data, size_t size)
{
    /* A copy of the exact size, freed at once, shows reads past the end and pointers into it. */
    uint8_t *copy = memcpy(xcalloc(size, 1), data, size);
    struct reader reader = {.data = copy, .size = size};
    struct error error = {""};
    struct asl_program *program = asl_decode(&reader, &error);
    assert_true(!program == (error.text[0] != '\0'));
    free(copy);
    return program;
}

/* A host whose values follow from the types alone, and which insists on the right classes. An
 * object is the address of its class. */
static struct asl_value make_value(const struct asl_program *program, struct asl_type type)
{
    if (type.set) {
        struct asl_value item = make_value(program, asl_element_type(type)), items[] = {item, item};
        struct asl_set set = {COUNT_OF(items), arena_copy(&memory, items, sizeof items), NULL};
        return asl_set(arena_copy(&memory, &set, sizeof set));
    }
    if (type.kind == ASL_OBJECT)
        return asl_object(&program->classes[type.index]);
    return type.kind == ASL_TEXT ? asl_text("text") : asl_number(1);
}

static int class_of(const struct asl_program *program, const void *object)
{
    int class = (int)((const struct asl_class *)object - program->classes);
    assert_in_range(class, 0, program->class_count - 1);
    return class;
}

static struct asl_value read_by_type(void *context, const void *object, int index)
{
    const struct asl_program *program = context;
    assert_true(asl_in_range(index, object ? program->attribute_count : program->global_count));
    if (!object)
        return make_value(program, asl_object_type(program->globals[index].type));
    assert_true(asl_is_a(program, class_of(program, object), program->attributes[index].owner));
    return make_value(program, program->attributes[index].type);
}

static uint64_t fold_clause(uint64_t key, const struct asl_program *program,
                            const struct asl_clause *clause, int subject)
{
    struct asl_host host = {.read = read_by_type, .context = (void *)program, .scratch = &memory};
    struct asl_value value =
        asl_eval(program, clause, subject < 0 ? NULL : &program->classes[subject], &host);
    if (value.known && clause->type.set)
        key = hash_add(key, value.set->count);
    else if (value.known && clause->type.kind == ASL_OBJECT)
        assert_true(asl_is_a(program, class_of(program, value.object), clause->type.index));
    for (size_t i = 0; i < clause->reads.count; i++)
        key = hash_text(key, program->attributes[clause->reads.items[i]].name);
    key = hash_text(key, clause->source);
    return hash_text(key, asl_format(program, clause->type, value, &memory));
}

/* Runs every clause, and folds the results into one number. */
static uint64_t run_all(const struct asl_program *program)
{
    uint64_t key = 0;
    for (size_t i = 0; i < program->constant_count; i++)
        key = fold_clause(key, program, &program->constants[i].value, -1);
    for (size_t i = 0; i < program->pattern_count; i++) {
        const struct asl_pattern *p = &program->patterns[i];
        const struct asl_clause clauses[] = {p->at, p->condition, p->value, p->cause};
        for (size_t j = 0; j < COUNT_OF(clauses); j++)
            key = fold_clause(hash_text(key, p->name), program, &clauses[j], p->subject);
    }
    for (size_t i = 0; i < program->property_count; i++) {
        const struct asl_property *p = &program->properties[i];
        key = hash_add(key, p->disabled);
        const struct asl_clause clauses[] = {p->condition,  p->confidence, p->severity,
                                             p->ranks,      p->cause,      p->advice,
                                             p->superseded, p->place,      p->tune};
        for (size_t j = 0; j < COUNT_OF(clauses); j++)
            key = fold_clause(hash_text(key, p->name), program, &clauses[j], p->subject);
    }
    return key;
}

static void assert_round_trip(struct asl_program *program)
{
    struct bytes first = {0}, second = {0};
    asl_encode(program, &first);
    struct asl_program *copy = decode(first.data, first.size);
    assert_non_null(copy);
    assert_int_equal(run_all(copy), run_all(program));
    asl_encode(copy, &second);
    assert_int_equal(first.size, second.size);
    assert_memory_equal(first.data, second.data, first.size);
    bytes_free(&first);
    bytes_free(&second);
    asl_program_destroy(copy);
    asl_program_destroy(program);
}

TEST(programs_come_back_the_same)
{
    assert_round_trip(load_library(NULL));
    assert_round_trip(compile_text(read_text(DATA "features.asl")));
}

TEST(the_sample_uses_every_operation)
{
    static const char *const names[] = {
#define X(name, ...) #name,
        ASL_OPCODES(X)
#undef X
    };
    struct asl_program *program = compile_text(read_text(DATA "features.asl"));
    bool used[COUNT_OF(names)] = {false};
    VEC_EACH (node, program->code->nodes)
        used[(*node)->op] = true;
    for (size_t op = 0; op < COUNT_OF(names); op++)
        if (!used[op])
            fail_msg("features.asl has no %s", names[op]);
    asl_program_destroy(program);
}

TEST(damaged_bytes_are_refused_or_safe)
{
    struct asl_program *program = compile_text(read_text(DATA "features.asl"));
    struct bytes bytes = {0};
    asl_encode(program, &bytes);
    asl_program_destroy(program);
    for (size_t size = 0; size < bytes.size; size += 1 + random_below(16))
        assert_null(decode(bytes.data, size));
    int accepted = 0, refused = 0;
    for (size_t at = 0; at < bytes.size; at++) {
        uint8_t clean = bytes.data[at];
        /* Small steps hit neighbouring indices and operations, which are the hardest to tell. */
        bytes.data[at] =
            (uint8_t)(random_below(4) ? clean + 2 * random_below(7) - 6 : random_below(256));
        program = decode(bytes.data, bytes.size);
        if (program)
            run_all(program);
        ++*(program ? &accepted : &refused);
        asl_program_destroy(program);
        arena_reset(&memory);
        bytes.data[at] = clean;
    }
    assert_true(accepted > 0 && refused > 0);
    bytes_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(programs_come_back_the_same),
                                       CASE(the_sample_uses_every_operation),
                                       CASE(damaged_bytes_are_refused_or_safe)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
