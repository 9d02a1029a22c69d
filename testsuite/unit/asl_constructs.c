/* Tests, templates, TUNE, DISABLE, and properties over properties. */
#include "asl_support.h"

TEST(the_tests_written_in_the_language_pass)
{
    const char *text = read_text(DATA "constructs.asl");
    size_t count = 0;
    for (const char *test = text; (test = strstr(test, "\nTEST ")); test++)
        count++;
    struct asl_program *program = compile_text(text);
    assert_true(count > 0);
    assert_int_equal(program->tests_passed, count);
    asl_program_destroy(program);
}

TEST(tests_are_left_alone_unless_asked_for)
{
    static const char text[] = "TEST \"fails\" { EXPECT: FALSE } TEST \"wrong\" { EXPECT: 1 }";
    char *messages;
    struct asl_program *program = asl_build(
        &(struct asl_request){.bare = true,
                              .sources = &(struct asl_source){"", text, strlen(text), ASL_USER},
                              .source_count = 1},
        &messages, NULL);
    assert_null(messages);
    assert_int_equal(program->tests_passed, 0);
    asl_program_destroy(program);
}

static const struct asl_property *property_named(const struct asl_program *program,
                                                 const char *name)
{
    int index = asl_find_property(program, name);
    assert_true(index >= 0);
    return &program->properties[index];
}

static bool reads(const struct asl_program *program, const struct asl_clause *clause,
                  const char *class, const char *attribute)
{
    int index = asl_find_attribute(program, asl_find_class(program, class), attribute);
    assert_true(index >= 0);
    return asl_reads_has(clause->reads, index);
}

TEST(a_clause_reads_what_its_arguments_and_applied_properties_do)
{
    struct asl_program *program =
        compile_text(PRINT("%s PROPERTY Any(Box b) { CONDITION: BigAndSlow(b.first) }",
                           read_text(DATA "constructs.asl")));
    const struct asl_property *any = property_named(program, "Any"),
                              *stays = property_named(program, "Stays");
    assert_true(reads(program, &any->condition, "Item", "time"));
    assert_true(reads(program, &any->condition, "Item", "n"));
    assert_false(reads(program, &any->condition, "Item", "name"));
    assert_int_equal(stays->condition.reads.count, 1);
    assert_true(reads(program, &stays->condition, "Box", "stay"));
    assert_true(reads(program, &stays->advice, "Box", "name"));
    assert_int_equal(asl_find_property(program, "Exceeds"), -1);
    asl_program_destroy(program);
}

TEST(tune_lists_its_settings)
{
    struct asl_program *program = compile_text(read_text(DATA "constructs.asl"));
    struct object *box = new_box(program);
    assert_string_equal(evaluate(&property_named(program, "Tunable")->tune, box).text,
                        "THREADS\t1\t3.5\t1000000\nSCHEDULE\tstatic\tdynamic,7");
    assert_int_equal(property_named(program, "Big")->tune.entry, -1);
    asl_program_destroy(program);
}

TEST(disable_marks_only_what_it_names)
{
    struct asl_program *program = compile_text("DISABLE A, C; DISABLE A;"
                                               "PROPERTY A(Box b) { CONDITION: b.in == 7 }"
                                               "PROPERTY B(Box b) REFINES A { CONDITION: A(b) }"
                                               "PROPERTY C(Box b) { CONDITION: TRUE }");
    const struct asl_property *kept = property_named(program, "B");
    assert_true(property_named(program, "A")->disabled && property_named(program, "C")->disabled);
    assert_false(kept->disabled);
    assert_true(asl_true(evaluate(&kept->condition, new_box(program))));
    asl_program_destroy(program);
}

TEST(a_declared_function_hides_earlier_and_contains)
{
    struct asl_program *program =
        compile_text("FUNCTION NUMBER earlier(NUMBER x) = x - 1; FUNCTION NUMBER contains() = 2;"
                     "TEST \"t\" { EXPECT: earlier(3) == contains() AND CONTAINS(\"ab\", \"b\") }");
    assert_int_equal(program->tests_passed, 1);
    asl_program_destroy(program);
}

static const char *why_not(const char *condition)
{
    struct asl_program *program = compile_text(
        PRINT("PROPERTY Big(Item i) { CONDITION: i.n > 5 } PROPERTY P(Box b) { CONDITION: %s }",
              condition));
    const struct asl_clause *clause = &last_property(program)->condition;
    struct asl_host host = {.read = read_object, .context = (void *)clause, .scratch = &memory};
    const char *why = asl_why(program, clause, new_box(program), &host);
    assert_int_equal(!why, asl_true(evaluate(clause, new_box(program))));
    asl_program_destroy(program);
    return why ? why : "it holds";
}

#define UNDEFINED                                                                                  \
    " is unknown, as it divides by zero, takes the extreme of an empty set, or needs an earlier "  \
    "run"

TEST(a_condition_that_does_not_hold_says_why)
{
    static const char *const rows[][2] = {
        {"b.in == 7", "it holds"},
        {"b.in == 7 AND b.time > 2 s", "b.time > 2 s is false (1.5 s against 2 s)"},
        {"b.u > 0 AND b.bytes < 1 KiB", "b.bytes < 1 KiB is false (3072 B against 1024 B)"},
        {"b.in < 1 OR b.u > 0",
         "b.in < 1 is false (7 against 1), and b.u > 0 is unknown, as Box.u is not known"},
        {"NOT b.colour == Green", "b.colour == Green is true (Green against Green)"},
        {"b.name != \"box\"", "b.name != \"box\" is false (\"box\" against \"box\")"},
        {"CONTAINS(b.name, \"z\")", "CONTAINS(b.name, \"z\") is false (\"box\" against \"z\")"},
        {"Big(b.first)", "in Big, i.n > 5 is false (2 against 5)"},
        {"b.in / 0 > 1", "b.in / 0 > 1" UNDEFINED},
        {"NOT b.in / 0 > 1", "b.in / 0 > 1" UNDEFINED},
        {"MIN(i.n WHERE i IN b.none) != 1", "MIN(i.n WHERE i IN b.none) != 1" UNDEFINED},
        {"EARLIER(b.in) > 0", "EARLIER(b.in) > 0" UNDEFINED},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(why_not(rows[i][0]), rows[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_tests_written_in_the_language_pass),
        CASE(tests_are_left_alone_unless_asked_for),
        CASE(a_clause_reads_what_its_arguments_and_applied_properties_do),
        CASE(tune_lists_its_settings),
        CASE(disable_marks_only_what_it_names),
        CASE(a_declared_function_hides_earlier_and_contains),
        CASE(a_condition_that_does_not_hold_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
