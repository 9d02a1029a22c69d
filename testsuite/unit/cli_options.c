/* Options from the command line, the environment and configuration files; and output names. */
#include "cli/cli.h"
#include "cli/output.h"
#include "strategies/strategies.h"
#include "testsuite/unit/db_sample.h"

static const struct command starter = {.name = "search",
                                       .usage = "COMMAND...",
                                       .options = ~(OPTION(FORMAT) | OPTION(OUTPUT) | OPTION(JOB)),
                                       .starts_program = true,
                                       .fewest = 1,
                                       .most = SIZE_MAX};
static const struct command reader = {.name = "report",
                                      .usage = "[RUN]",
                                      .options = OPTION(FORMAT) | OPTION(OUTPUT) | OPTION(JSON),
                                      .unset = OPTION(JSON),
                                      .most = 1};

/* Reads a command line, whose words the options point into until the next call. */
static int read_line(struct options *options, const struct command *command, const char *line,
                     struct error *error)
{
    static char buffer[200], *words[20];
    int count = 0;
    snprintf(buffer, sizeof buffer, "%s %s", command->name, line);
    for (char *rest = buffer; (words[count] = strsep(&rest, " "));)
        count++;
    if (options_parse(options, command, count, words, error) < 0)
        return -1;
    return options_complete(options, command, "site.yaml", error);
}

static struct options must_accept(const struct command *command, const char *line)
{
    struct options options;
    struct error error;
    if (read_line(&options, command, line, &error) < 0)
        fail_msg("%s", error.text);
    return options;
}

static void assert_refused(const struct command *command, const char *line, const char *message)
{
    struct options options;
    struct error error;
    assert_int_equal(read_line(&options, command, line, &error), -1);
    assert_contains(error.text, message);
    options_free(&options);
}

static int enter_bare_scratch(void **state)
{
    return enter_scratch(state) == 0 ? clearenv() : -1;
}

static void the_command_starts_at_the_first_other_word(void **state)
{
    (void)state;
    static const char *const lines[] = {"--strategy MPI mpirun --db x",
                                        "--strategy=mpi -- mpirun --db x"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct options options = must_accept(&starter, lines[i]);
        assert_int_equal(options.word_count, 3);
        assert_string_equal(options.words[0], "mpirun");
        assert_string_equal(options.db, "sounder.db");
        assert_string_equal(options.strategy->name, "mpi");
        assert_true(isnan(options.threshold) && options.overhead == 0.02 && options.launches == 1);
        options_free(&options);
    }
    struct options options = must_accept(&reader, "3 --format JSON -o -");
    assert_true(options.word_count == 1 && options.format == FORMAT_JSON);
    assert_string_equal(options.output, "-");
    options_free(&options);
}

static void mistakes_are_named(void **state)
{
    (void)state;
    static const struct {
        const struct command *command;
        const char *line, *message;
    } cases[] = {
        {&starter, "--treshold=5% a", "unknown option '--treshold'; did you mean '--threshold'?"},
        {&starter, "-np 2 a", "unknown option -n"},
        {&starter, "--format json a", "--format does not apply to `sounder search`"},
        {&starter, "--db", "--db needs a value"},
        {&starter, "--json -- a", "--json needs a value before --"},
        {&starter, "--db= a", "--db: the name is empty"},
        {&starter, "--all=1 a", "--all takes no value"},
        {&starter, "--threshold 5 a", "--threshold: '5' needs a percent sign"},
        {&starter, "--launches 0 a", "at least 1"},
        {&starter, "--lab soon a", "not a duration"},
        {&starter, "--strategy mip a", "did you mean 'mpi'?"},
        {&starter, "--config none.yaml a", "none.yaml: cannot read"},
        {&starter, "--", "usage: sounder search"},
        {&reader, "--format xml", "choose from text, json"},
        {&reader, "-o", "--output needs a value"},
        {&reader, "1 2", "unexpected '2'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i].command, cases[i].line, cases[i].message);
    setenv("SOUNDER_OVERHEAD", "much", 1);
    assert_refused(&starter, "a", "SOUNDER_OVERHEAD: 'much' is not a percentage");
}

static void the_nearest_source_wins(void **state)
{
    write_file("site.yaml",
               "{db: site.db, threshold: 4%, overhead: 4%, launches: 4, json: a.json}");
    assert_int_equal(mkdir("sounder", 0755), 0);
    write_file("sounder/config.yaml", "db: user.db\nthreshold: 3%\noverhead: 3%\nlaunches:\n");
    setenv("XDG_CONFIG_HOME", *state, 1);
    setenv("SOUNDER_DB", "variable.db", 1);
    setenv("SOUNDER_THRESHOLD", "2%", 1);
    setenv("SOUNDER_OVERHEAD", "", 1);
    setenv("PBS_JOBID", "77", 1);
    struct options options = must_accept(&starter, "--db typed-%j.db a");
    assert_string_equal(options.db, "typed-77.db");
    assert_true(options.threshold == 0.02 && options.overhead == 0.03 && options.launches == 4);
    assert_string_equal(options.json, "a.json");
    options_free(&options);

    write_file("other.yaml", "lab: 1m\n");
    options = must_accept(&starter, "--config other.yaml a");
    assert_true(options.lab == 60 && options.overhead == 0.04);
    options_free(&options);

    options = must_accept(&reader, "1");
    assert_string_equal(options.db, "variable.db");
    assert_null(options.json);
    options_free(&options);
}

static void assert_properties(const char *line, const char *first, const char *second)
{
    struct options options = must_accept(&starter, line);
    assert_int_equal(options.properties.count, 2);
    assert_string_equal(options.properties.items[0], first);
    assert_string_equal(options.properties.items[1], second);
    options_free(&options);
}

static void properties_are_a_list_from_one_source(void **state)
{
    (void)state;
    setenv("HOME", "/home/a", 1);
    assert_int_equal(mkdir("etc", 0755), 0);
    write_file("etc/a.yaml", "properties:\n  - near.asl\n  - ~/mine.asl\n");
    assert_properties("--config etc/a.yaml a", "etc/near.asl", "/home/a/mine.asl");
    setenv("SOUNDER_PROPERTIES", "x.asl::y.asl", 1);
    assert_properties("--config etc/a.yaml a", "x.asl", "y.asl");
    assert_properties("--properties b.asl --properties c:d.asl a", "b.asl", "c:d.asl");
}

static void files_as_people_save_them_give_one_result(void **state)
{
    (void)state;
    static const char *const files[] = {
        "threshold: 7%", "\xef\xbb\xbfthreshold: 7%\r\n\r\ndb: ~\r\n",
        "# gr\xc3\xbc\xc3\x9f\n---\nThreshold : \"7 %\"  # why\n...\n", "\n\n  THRESHOLD:\t7%\n"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        write_file("site.yaml", files[i]);
        struct options options = must_accept(&starter, "a");
        assert_true(options.threshold == 0.07);
        options_free(&options);
    }
}

static void mistakes_in_a_file_get_their_position(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"db: a\ntreshold: 5%", "site.yaml:2:1: unknown setting 'treshold'; did you mean 'thre"},
        {"\nthreshold: 5", "site.yaml:2:12: threshold: '5' needs a percent sign"},
        {"db: a\nDB: b", "site.yaml:2:1: db is set twice"},
        {"db: [a, b]", "site.yaml:1:9: db takes one value"},
        {"db:\n  name: a", "site.yaml:2:3: expected a plain value"},
        {"properties: [[[[a]]]]", "site.yaml:1:14: expected a plain value"},
        {"threshold=5%", "site.yaml:1:1: expected lines such as"},
        {"db: a\n  lab: 2s", "site.yaml:2:6: mapping values are not allowed"},
        {"db: a\n# caf\xe9 noir\n", "site.yaml:2:7: invalid trailing UTF-8 octet; save the file"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("site.yaml", cases[i][0]);
        assert_refused(&starter, "a", cases[i][1]);
    }
    assert_refused(&starter, "--config /dev/zero a", "at most 1 MiB");
}

static void outputs_are_checked_without_a_trace(void **state)
{
    (void)state;
    static const char *const refused[][2] = {{"missing/a.json", "folder does not exist"},
                                             {".", "it is a folder"},
                                             {"./a.db", "it is the database"}};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_int_equal(output_check(refused[i][0], "a.db", &error), -1);
        assert_contains(error.text, refused[i][1]);
    }
    assert_int_equal(output_check("new.json", "a.db", NULL), 0);
    assert_true(access("new.json", F_OK) < 0 && access("a.db", F_OK) < 0);
    struct stat status;
    write_file("old.json", "{}");
    assert_int_equal(output_check("old.json", "a.db", NULL), 0);
    assert_true(stat("old.json", &status) == 0 && status.st_size == 2);

    struct arena arena = {0};
    assert_string_equal(output_name(&arena, "%j/%%j-%x-%j%", "1/2"), "1_2/%j-%x-1_2%");
    arena_free(&arena);
}

#define BARE_TEST(test) cmocka_unit_test_setup_teardown(test, enter_bare_scratch, leave_scratch)

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(the_command_starts_at_the_first_other_word),
        BARE_TEST(mistakes_are_named),
        BARE_TEST(the_nearest_source_wins),
        BARE_TEST(properties_are_a_list_from_one_source),
        BARE_TEST(files_as_people_save_them_give_one_result),
        BARE_TEST(mistakes_in_a_file_get_their_position),
        BARE_TEST(outputs_are_checked_without_a_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
