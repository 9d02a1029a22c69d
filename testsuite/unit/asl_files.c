/* Programs of several files: IMPORT, and which OVERRIDE counts. Each test has a folder to itself.
 */
#include "asl_support.h"

#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

static char *folder;
static int root;

static int enter_folder(void **state)
{
    (void)state;
    folder = PRINT("%s/asl-files-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    root = open(".", O_RDONLY | O_CLOEXEC);
    return root < 0 || !mkdtemp(folder) || chdir(folder) || mkdir("a", 0700) || mkdir("b", 0700);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int leave_folder(void **state)
{
    int failed = fchdir(root) || close(root) || nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return free_memory(state) || failed;
}

static void save(const char *path, const char *text)
{
    FILE *stream = fopen(path, "w");
    assert_non_null(stream);
    fputs(text, stream);
    assert_int_equal(fclose(stream), 0);
}

/* Builds the files that `names` lists with blanks between. Returns the messages, or else the
 * program's files in their order, the value of its constant x, and how many tests passed. */
static const char *outcome(const char *names)
{
    const char *paths[4];
    size_t count = 0;
    for (char *rest = arena_strdup(&memory, names); rest && count < COUNT_OF(paths);)
        paths[count++] = strsep(&rest, " ");
    char *messages;
    struct asl_program *program = asl_build(
        &(struct asl_request){.bare = true, .paths = paths, .path_count = count, .tests = true},
        &messages, NULL);
    const char *text = arena_strdup(&memory, messages ? messages : "");
    free(messages);
    if (!program)
        return text;
    for (size_t i = 0; i < program->source_count; i++)
        text = PRINT("%s%s ", text, program->sources[i].name);
    int x = asl_find_constant(program, "x");
    assert_true(x >= 0);
    text =
        PRINT("%sx=%g", text, asl_eval(program, &program->constants[x].value, NULL, NULL).number);
    if (program->tests_passed)
        text = PRINT("%s tests=%zu", text, program->tests_passed);
    asl_program_destroy(program);
    return text;
}

TEST(a_path_is_relative_to_the_file_that_imports_it)
{
    save("a/main", "IMPORT \"near\"; CONST NUMBER x = near + far + fixed;");
    save("a/near", "IMPORT \"../b/far\"; CONST NUMBER near = 1;");
    save("near", "CONST NUMBER near = 5;");
    save("b/far", PRINT("CONST NUMBER far = 20; import \"%s/fixed\";", folder));
    save("fixed", "CONST NUMBER fixed = 300;");
    assert_string_equal(outcome("a/main"),
                        PRINT("%s/fixed a/../b/far a/near a/main x=321", folder));
}

TEST(a_file_counts_once_however_it_is_reached)
{
    save("main", "IMPORT \"a/left\"; IMPORT \"b/right\"; IMPORT \"./base\";");
    save("a/left", "IMPORT \"../base\"; // left");
    save("b/right", "IMPORT \"../base\"; // right");
    save("base", "CONST NUMBER x = 1; TEST \"once\" { EXPECT: x == 1 }");
    assert_string_equal(outcome("main base main"), "a/../base a/left b/right main x=1 tests=1");
}

TEST(files_may_import_each_other_and_themselves)
{
    save("one", "IMPORT \"a/two\"; IMPORT \"./one\"; CONST NUMBER x = y + 1; CONST NUMBER z = 1;");
    save("a/two", "IMPORT \"../one\"; CONST NUMBER y = z + 1;");
    assert_string_equal(outcome("one"), "a/two one x=3");
    assert_string_equal(outcome("a/two"), "a/../one a/two x=3");
}

TEST(equal_files_in_two_folders_import_their_own_neighbours)
{
    save("a/all", "IMPORT \"rules\";");
    save("b/all", "IMPORT \"rules\";");
    save("a/rules", "CONST NUMBER x = 1;");
    save("b/rules", "OVERRIDE x = 2;");
    assert_string_equal(outcome("a/all b/all"), "a/rules a/all b/rules x=2");
}

TEST(an_import_that_cannot_be_read_is_an_error_at_its_place)
{
    save("a/main", "IMPORT \"absent\";\nIMPORT \"../b\";\nCONST TIME x = 1 B;");
    assert_string_equal(outcome("a/main"),
                        "a/main:1:9: error: a/absent cannot be read: No such file or directory\n"
                        "IMPORT \"absent\";\n        ^\n"
                        "a/main:2:9: error: a/../b cannot be read: Is a directory\n"
                        "IMPORT \"../b\";\n        ^\n"
                        "a/main:3:16: error: the value of 'x' must be TIME, but this is BYTES\n"
                        "CONST TIME x = 1 B;\n               ^\n");
}

TEST(errors_and_failing_tests_name_the_imported_file)
{
    save("main", "IMPORT \"a/part\";\nCONST NUMBER x = 1;");
    save("a/part", "CONST NUMBER x = 2;");
    assert_string_equal(outcome("main"),
                        "a/part:1:14: error: 'x' is already declared at main:2:14\n"
                        "CONST NUMBER x = 2;\n             ^\n");
    save("a/part", "TEST \"t\" { EXPECT: x > 1 }");
    assert_string_equal(outcome("main"),
                        "a/part:1:20: error: test \"t\" fails: x > 1 is false (1 against 1)\n"
                        "TEST \"t\" { EXPECT: x > 1 }\n                   ^\n");
}

TEST(the_override_of_the_later_or_the_importing_file_counts)
{
    save("base", "CONST NUMBER x = 10 * y; CONST NUMBER y = 1;");
    save("two", "OVERRIDE y = 2;");
    save("three", "OVERRIDE y = 3;");
    save("before", "OVERRIDE y = 4; IMPORT \"two\";");
    save("after", "IMPORT \"two\"; OVERRIDE y = z; CONST NUMBER z = 5;");
    save("both", "IMPORT \"three\"; IMPORT \"two\";");
    static const char *const rows[][2] = {
        {"base", "base x=10"},
        {"two base", "two base x=20"},
        {"base two three", "base two three x=30"},
        {"base three two", "base three two x=20"},
        {"base before", "base two before x=40"},
        {"base after", "base two after x=50"},
        {"base before two", "base two before x=40"},
        {"base before three", "base two before three x=30"},
        {"base both", "base three two both x=20"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(outcome(rows[i][0]), rows[i][1]);
}

TEST(overrides_may_turn_a_dependency_around)
{
    save("main", "CONST NUMBER y = x; CONST NUMBER x = 1; OVERRIDE y = 2; OVERRIDE x = y;");
    assert_string_equal(outcome("main"), "main x=2");
}

TEST(an_override_that_loses_is_still_checked)
{
    save("first", "OVERRIDE x = 1 s;");
    save("last", "CONST NUMBER x = 1; OVERRIDE x = 2;");
    assert_string_equal(outcome("first last"),
                        "first:1:14: error: the value of 'x' must be NUMBER, but this is TIME\n"
                        "OVERRIDE x = 1 s;\n             ^\n");
}

TEST(imported_files_may_be_saved_in_any_editor)
{
    static const char *const texts[] = {
        "// one\r\nCONST NUMBER y =\r\n 2;\r\n",
        "// one\rCONST NUMBER y = 2;\r",
        "\ufeffCONST NUMBER y = 2;",
        "\ufeff/// Größe, café\r\nCONST NUMBER y = /* naïve */ 2; // ≥ 1\r\n",
        "// caf\xe9\r\nCONST NUMBER y = /* na\xefve */ 2;",
    };
    save("main", "\ufeff// Übersicht\r\nIMPORT \"a/mes règles\";\r\nCONST NUMBER x = y;\r\n");
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        save("a/mes règles", texts[i]);
        assert_string_equal(outcome("main"), "a/mes règles main x=2");
    }
    save("a/mes règles", "\xff\xfe/\1");
    assert_string_equal(outcome("main"), "a/mes règles:1:1: error: the file is UTF-16 or binary "
                                         "(byte 4 is 0x01); save it as UTF-8 text\n");
}

#define IN_FOLDER(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_path_is_relative_to_the_file_that_imports_it),
        IN_FOLDER(a_file_counts_once_however_it_is_reached),
        IN_FOLDER(files_may_import_each_other_and_themselves),
        IN_FOLDER(equal_files_in_two_folders_import_their_own_neighbours),
        IN_FOLDER(an_import_that_cannot_be_read_is_an_error_at_its_place),
        IN_FOLDER(errors_and_failing_tests_name_the_imported_file),
        IN_FOLDER(the_override_of_the_later_or_the_importing_file_counts),
        IN_FOLDER(overrides_may_turn_a_dependency_around),
        IN_FOLDER(an_override_that_loses_is_still_checked),
        IN_FOLDER(imported_files_may_be_saved_in_any_editor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
