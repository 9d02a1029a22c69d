/* Files as people save them, damaged files, and input past the limits. */
#include "asl_support.h"

static const char *replace(const char *text, const char *old, const char *new)
{
    char *result = NULL;
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        xappend(&result, "%.*s%s", (int)(found - text), text, new);
    text = PRINT("%s%s", result ? result : "", text);
    free(result);
    return text;
}

static struct bytes encoding_of(const char *text)
{
    struct asl_program *program = compile_text(text);
    struct bytes bytes = {0};
    asl_encode(program, &bytes);
    asl_program_destroy(program);
    return bytes;
}

TEST(line_ends_and_marks_change_nothing)
{
    const char *clean = read_text(DATA "features.asl");
    const char *variants[] = {replace(clean, "\n", "\r\n"),      replace(clean, "\n", "\r"),
                              replace(clean, "\n", " \t\n"),     PRINT("\ufeff%s", clean),
                              replace(clean, " > ", "\u00a0> "), PRINT("%s// caf\xe9", clean)};
    struct bytes expected = encoding_of(clean);
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        struct bytes bytes = encoding_of(variants[i]);
        assert_int_equal(bytes.size, expected.size);
        assert_memory_equal(bytes.data, expected.data, expected.size);
        bytes_free(&bytes);
    }
    bytes_free(&expected);
}

static void assert_one_error(const char *text, size_t size, const char *expected)
{
    const char *messages;
    assert_null(try_compile(text, size, &messages));
    if (!strstr(messages, expected) || strstr(strstr(messages, "error: ") + 1, "error: "))
        fail_msg("expected only \"%s\", not:\n%s", expected, messages);
    assert_true(strlen(messages) < 600);
}

TEST(other_encodings_get_one_message)
{
#define ROW(text, message)                                                                         \
    {                                                                                              \
        text, sizeof(text) - 1, message                                                            \
    }
    static const struct {
        const char *text;
        size_t size;
        const char *message;
    } rows[] = {
        ROW("\xff\xfe/\0/\0\n\0", "test.asl:1:1: error: the file is UTF-16 or binary"),
        ROW("\177ELF\2\1\1", "UTF-16 or binary"),
        ROW("CONST TEXT t = \"caf\xe9\";", "test.asl:1:20: error: this is not UTF-8"),
        ROW("\ufeff\r\n\tCONST TIME t =\t1;\r\n", "\tCONST TIME t =\t1;\n\t              \t^\n"),
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_one_error(rows[i].text, rows[i].size, rows[i].message);
}

/* head, then `step` with %1$d as 1 to count and %2$d as one less, then middle, then `close`s. */
struct repetition {
    const char *head, *step, *middle, *close;
    int allowed, refused;
    const char *message;
};

static const char *repeat(const struct repetition *row, int count)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    fputs(row->head, stream);
    for (int i = 1; i <= count; i++)
        fprintf(stream, row->step, i, i - 1);
    fprintf(stream, row->middle, count);
    for (int i = 0; i < count; i++)
        fputs(row->close, stream);
    fputs(";", stream);
    fclose(stream);
    const char *kept = arena_strdup(&memory, text);
    free(text);
    return kept;
}

#define FUNCTION "FUNCTION NUMBER f(Box b) = "
#define DEEP "nested or chained more than 500 levels deep"

TEST(input_past_a_limit_is_refused)
{
    static const struct repetition rows[] = {
        {FUNCTION, "(", "1", ")", 500, 100000, DEEP},
        {FUNCTION, "-", "1", "", 499, 100000, DEEP},
        {FUNCTION, "1+", "1", "", 499, 100000, DEEP},
        {FUNCTION "b", ".first.box", ".in", "", 249, 50000, DEEP},
        {FUNCTION, "IF TRUE THEN 1 ELSE ", "1", "", 490, 20000, DEEP},
        {FUNCTION, "twice(", "1", ")", 240, 20000, DEEP},
        {FUNCTION "MAX(1", ",1", ")", "", 490, 100000, DEEP},
        {"CONST TEXT t = \"", "{1}", "\"", "", 490, 100000, DEEP},
        {"CONST TEXT t = ", "\"{", "1", "}\"", 490, 100000, DEEP},
        {"PROPERTY P(Box b) { CONDITION: ", "TRUE OR ", "TRUE }", "", 490, 100000, DEEP},
        {"CONST NUMBER c0 = 1;", "CONST NUMBER c%1$d = -c%2$d;", "", "", 240, 20000, DEEP},
        {"", "CONST NUMBER c%2$d = -c%1$d;", "CONST NUMBER c%d = 1", "", 240, 20000, DEEP},
        {"FUNCTION NUMBER f0() = 1;", "FUNCTION NUMBER f%1$d() = f%2$d() + f%2$d();", "", "", 14,
         100, "takes more than 100000 operations"},
        {"FUNCTION NUMBER f0(Box b) = 1;",
         "FUNCTION NUMBER f%1$d(Box b) = SUM(f%2$d(b) WHERE i IN b.items);", "", "", 6, 7,
         "more than 6 aggregates"},
        {FUNCTION "LET x0 = 1", "; x%1$d = x%2$d + x%2$d", " IN x%d", "", 98, 99,
         "at most 100 variables"},
        {"CLASS C0 {}", "CLASS C%1$d EXTENDS C%2$d {}", "", "", 100, 20000,
         "more than 100 ancestors"},
        {FUNCTION "IF KNOWN(1", " * 1 s", ") THEN 1 ELSE 0", "", 16, 17, "beyond the power of 16"},
        {"", "// a comment.\n", "", "", 70000, 80000, "larger than 1 MiB"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        asl_program_destroy(compile_text(repeat(&rows[i], rows[i].allowed)));
        const char *text = repeat(&rows[i], rows[i].refused);
        assert_one_error(text, strlen(text), rows[i].message);
    }
}

TEST(errors_end_at_a_hundred)
{
    const struct repetition row = {"", "CONST BOOL c%d = 1;\n", "", "", 0, 0, NULL};
    const char *text = repeat(&row, 1000), *messages;
    assert_null(try_compile(text, strlen(text), &messages));
    assert_non_null(strstr(messages, "(stopping after 100 errors)\nCONST BOOL c100 "));
    assert_null(strstr(messages, "c101"));
}

/* Either outcome is fine, but the verifier must never be the one to find a type error. */
TEST(damaged_sources_compile_or_get_a_message)
{
    const char *clean = read_text(DATA "features.asl");
    int size = (int)strlen(clean), compiled = 0, refused = 0;
    for (int round = 0; round < 1500; round++) {
        int at = (int)random_below((size_t)size - 12), cut = (int)random_below(12);
        const char *from = clean + random_below((size_t)size);
        const char *text =
            PRINT("%.*s%.*s%s", at, clean, (int)random_below(12), from, clean + at + cut);
        const char *messages;
        struct asl_program *program = try_compile(text, strlen(text), &messages);
        assert_true(program || strstr(messages, ".asl:"));
        assert_null(strstr(messages, "malformed"));
        ++*(program ? &compiled : &refused);
        asl_program_destroy(program);
    }
    assert_true(compiled > 0 && refused > 0);
}

TEST(loading_tells_unreadable_files_from_wrong_ones)
{
    static const struct {
        const char *path, *message;
        bool unreadable;
    } rows[] = {
        {DATA "absent.asl", DATA "absent.asl: cannot be read: No such file or directory\n", true},
        {DATA, "cannot be read: Is a directory", true},
        {"/dev/zero", "/dev/zero:1:1: error: the file is larger than 1 MiB\n", true},
        {DATA "model.asl", "'run' is already declared at library/model.asl:", false},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char *messages;
        bool unreadable = !rows[i].unreadable;
        assert_null(asl_build(&(struct asl_request){.paths = &rows[i].path, .path_count = 1},
                              &messages, &unreadable));
        assert_non_null(strstr(messages, rows[i].message));
        assert_int_equal(unreadable, rows[i].unreadable);
        free(messages);
    }
    asl_program_destroy(load_library("asl/library/mpi.asl"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(line_ends_and_marks_change_nothing),
        CASE(other_encodings_get_one_message),
        CASE(input_past_a_limit_is_refused),
        CASE(errors_end_at_a_hundred),
        CASE(damaged_sources_compile_or_get_a_message),
        CASE(loading_tells_unreadable_files_from_wrong_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
