/* The tables of expressions and errors, and what a compiled program says of its declarations. */
#include "asl_support.h"

static const char *shown(const char *expression)
{
    struct asl_program *program =
        compile_text(PRINT("PROPERTY P(Box b) { CONDITION: TRUE; ADVICE: \"{%s}\" }", expression));
    struct asl_value value = evaluate(&last_property(program)->advice, new_box(program));
    assert_true(value.known);
    const char *text = arena_strdup(&memory, value.text);
    asl_program_destroy(program);
    return text;
}

TEST(expressions_have_their_values)
{
    int rows = 0, wrong = 0;
    for (char *rest = read_text(DATA "values.txt"), *line; (line = strsep(&rest, "\n"));) {
        if (!*line || *line == '#')
            continue;
        const char *arrow = strstr(line, " => ");
        assert_non_null(arrow);
        const char *value = shown(PRINT("%.*s", (int)(arrow - line), line));
        rows++;
        if (strcmp(value, arrow + strlen(" => ")) != 0) {
            print_error("%s, but it is %s\n", line, value);
            wrong++;
        }
    }
    assert_true(rows > 0);
    assert_int_equal(wrong, 0);
}

/* The whole message for "LINE:COLUMN: text". */
static const char *with_caret(const char *program, const char *error)
{
    char *text;
    long line = strtol(error, &text, 10), column = strtol(text + 1, &text, 10);
    for (long i = 1; i < line; i++)
        program += strcspn(program, "\n") + 1;
    return PRINT("test.asl:%ld:%ld: error%s\n%.*s\n%*s\n", line, column, text,
                 (int)strcspn(program, "\n"), program, (int)column, "^");
}

TEST(programs_have_their_errors)
{
    int programs = 0, wrong = 0;
    const char *program = "", *expected = "", *messages;
    for (char *rest = read_text(DATA "errors.txt"), *line; (line = strsep(&rest, "\n"));) {
        if (*line == '>') {
            expected = PRINT("%s%s", expected, with_caret(program, line + 2));
        } else if (*line && *line != '#') {
            program = PRINT("%s%s\n", program, line);
        } else if (*program) {
            asl_program_destroy(try_compile(program, strlen(program), &messages));
            if (!*expected || strcmp(messages, expected) != 0) {
                print_error("%sshould get\n%sbut gets\n%s\n", program, expected, messages);
                wrong++;
            }
            program = expected = "";
            programs++;
        }
    }
    assert_true(programs > 0);
    assert_string_equal(program, "");
    assert_int_equal(wrong, 0);
}

static const char *names_read(const struct asl_program *program, const struct asl_clause *clause)
{
    const char *names = "";
    for (size_t i = 0; i < clause->reads.count; i++) {
        assert_true(i == 0 || clause->reads.items[i - 1] < clause->reads.items[i]);
        names = PRINT("%s%s ", names, program->attributes[clause->reads.items[i]].name);
    }
    return names;
}

TEST(properties_are_described)
{
    struct asl_program *program = compile_text(read_text(DATA "features.asl"));
    const struct asl_property *wide = &program->properties[0], *narrow = &program->properties[1];
    assert_string_equal(narrow->name, "Narrow");
    assert_string_equal(narrow->doc, "A property may come before the one that it refines.");
    assert_string_equal(narrow->family, "Boxes");
    assert_string_equal(narrow->origin, "test.asl:5:10");
    assert_int_equal(narrow->refines, 0);
    assert_int_equal(narrow->subject, asl_find_class(program, "Item"));
    assert_int_equal(narrow->confidence.entry, -1);
    assert_true(wide->observation && !narrow->observation);
    assert_null(wide->doc);
    assert_non_null(strstr(wide->superseded.source, "b.items} IN IF KNOWN(UNIQUE(names)) THEN"));
    assert_string_equal(names_read(program, &wide->condition), "time items n box ");
    assert_string_equal(names_read(program, &wide->advice), "name time bytes colour items n ");
    assert_string_equal(names_read(program, &narrow->severity), "n gap ");
    asl_program_destroy(program);
}

TEST(patterns_add_attributes)
{
    struct asl_program *program = compile_text(read_text(DATA "features.asl"));
    const struct asl_pattern *stay = &program->patterns[0];
    int crate = asl_find_class(program, "Crate");
    assert_int_equal(asl_find_attribute(program, crate, "stay"), stay->attribute);
    assert_int_equal(asl_find_attribute(program, crate, "stay_cause"), stay->cause_attribute);
    assert_int_equal(asl_find_attribute(program, asl_find_class(program, "Item"), "stay"), -1);
    const struct asl_attribute *value = &program->attributes[stay->attribute];
    assert_true(value->type.time == 1 && value->pattern == 0 && !value->measurement);
    assert_int_equal(program->attributes[stay->cause_attribute].type.index,
                     asl_find_class(program, "Cause"));
    assert_null(stay->doc);
    assert_true(asl_true(evaluate(&stay->condition, new_object(program, "Message"))));
    const struct asl_attribute *function =
        &program->attributes[asl_find_attribute(program, crate, "function")];
    assert_string_equal(function->doc, "Of a class that is named like a keyword.");
    assert_string_equal(function->measurement, "samples");
    const struct asl_clause *constant =
        &program->constants[asl_find_constant(program, "long")].value;
    assert_true(asl_eval(program, constant, NULL, NULL).number == 0.01);
    asl_program_destroy(program);
}

TEST(labels_guard_the_severity)
{
    static const double rows[][2] = {{8, 0.8}, {2, 0.01}, {5, NAN}};
    struct asl_program *program = compile_text(read_text(DATA "features.asl"));
    const struct asl_property *narrow = last_property(program);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct object *item = new_object(program, "Item");
        put(item, "n", asl_number(rows[i][0]));
        put(item, "gap", asl_number(0));
        struct asl_value severity = evaluate(&narrow->severity, item);
        assert_int_equal(asl_true(evaluate(&narrow->condition, item)), !isnan(rows[i][1]));
        assert_true(severity.known ? severity.number == rows[i][1] : isnan(rows[i][1]));
        assert_false(evaluate(&narrow->advice, item).known);
    }
    asl_program_destroy(program);
}

TEST(a_let_is_evaluated_once_if_at_all)
{
    static const struct {
        const char *expression;
        int reads;
    } rows[] = {
        {"LET x = b.in IN x + x * x", 1},
        {"LET x = b.in IN IF TRUE THEN 1 ELSE x", 0},
        {"LET x = b.u IN KNOWN(x) OR KNOWN(x)", 1},
        {"LET x = b.in IN SUM(x WHERE i IN b.items)", 2},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        attribute_reads = 0;
        shown(rows[i].expression);
        assert_int_equal(attribute_reads, rows[i].reads);
    }
}

TEST(a_long_text_is_cut_between_characters)
{
    const char *expression = "LET t = \"€\" IN ";
    for (int i = 0; i < 60; i++)
        expression = PRINT("%s LET t = \"{t}{t}\" IN ", expression);
    assert_int_equal(strlen(shown(PRINT("%s t", expression))), 16384 / 3 * 3);
}

TEST(the_manuals_examples_compile_with_the_library)
{
    static const char fence[] = "```asl\n";
    FILE *examples = tmpfile();
    assert_non_null(examples);
    for (const char *text = read_text("docs/language.md"); (text = strstr(text, fence));) {
        text += strlen(fence);
        fprintf(examples, "%.*s", (int)strcspn(text, "`"), text);
    }
    fflush(examples);
    struct asl_program *program = load_library(PRINT("/dev/fd/%d", fileno(examples)));
    assert_non_null(strstr(last_property(program)->origin, "/dev/fd/"));
    asl_program_destroy(program);
    fclose(examples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(expressions_have_their_values),
        CASE(programs_have_their_errors),
        CASE(properties_are_described),
        CASE(patterns_add_attributes),
        CASE(labels_guard_the_severity),
        CASE(a_let_is_evaluated_once_if_at_all),
        CASE(a_long_text_is_cut_between_characters),
        CASE(the_manuals_examples_compile_with_the_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
