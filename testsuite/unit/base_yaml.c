/* Aliases, merge keys and the messages for mistakes, which all readers of YAML share. */
#include "base/alloc.h"
#include "base/random.h"
#include "base/yaml.h"
#include "base_support.h"

#include <string.h>

static int write_node(struct yaml *yaml)
{
    char **text = yaml->context;
    if (yaml->event.type == YAML_SCALAR_EVENT) {
        xappend(text, "%s ", yaml_scalar(yaml));
        return 0;
    }
    bool list = yaml->event.type == YAML_SEQUENCE_START_EVENT;
    xappend(text, list ? "[ " : "{ ");
    int result =
        yaml_items(yaml, list ? YAML_SEQUENCE_END_EVENT : YAML_MAPPING_END_EVENT, write_node);
    xappend(text, list ? "] " : "} ");
    return result;
}

/* It knows the keys of one letter. */
static int write_entry(struct yaml *yaml)
{
    const char *key = yaml_scalar(yaml);
    if (!key || strlen(key) != 1)
        return yaml_fail(yaml, "unknown key");
    return write_node(yaml) < 0 || yaml_advance(yaml) < 0 ? -1 : write_node(yaml);
}

/* What a reader sees, or the message. */
static char *seen(const char *text)
{
    char *result = xstrdup("");
    struct error error;
    if (yaml_read(&(struct yaml_document){"f", "file", "a: b", text, write_entry, &result},
                  &error) == 0)
        return result;
    free(result);
    return xstrdup(error.text);
}

TEST(files_read_as_if_they_were_written_out)
{
    static const char *const cases[][2] = {
        {"a: &x 1\nb: *x", "a 1 b 1 "},
        {"a: &x [1, 2]\nb: [*x, 3]", "a [ 1 2 ] b [ [ 1 2 ] 3 ] "},
        {"a: &x {p: 1, q: 2}\nb: {<<: *x, Q: 3}", "a { p 1 q 2 } b { Q 3 p 1 } "},
        {"a: {<<: [{p: 1}, {p: 2, q: 2}]}", "a { p 1 q 2 } "},
        {"common: &x {p: 1}\nmore: &y {<<: *x, q: 2}\na: {<<: *y}", "a { q 2 p 1 } "},
        {"x-flags: &x -O2\n.more: &y [1]\na: [*x, *y]", "a [ -O2 [ 1 ] ] "},
        {"all:\n  one: &x {a: 1}\n<<: *x", "a 1 "},
        {"a: {'<<': 1, p: 1, p: 2}", "a { << 1 p 1 p 2 } "},
        {"a: |\n  x\n  \ty\nb:\tc", "a x\n\ty\n b c "},
        {"common: &x {p: 1}", "f:1:1: unknown key"},
        {"misspelt: &x 1\na: *x", "f:1:1: unknown key"},
        {"a: {<<: 1}", "f:1:9: << takes a mapping or a list of them, such as *common"},
        {"```yaml\na: 1", "f:1:1: ``` is Markdown, not YAML; remove this line"},
        {"c: 1\na:\u00a0x\nb: 2", "f:2:3: a no-break space follows the colon; type a plain one"},
        {"a: *x", "f:1:4: no &x comes before *x; put quotes around a text that starts with *"},
        {"a: &x [*x]", "f:1:8: *x is within the value that it stands for"},
        {"a:\n\t- b", "f:2:1: YAML allows no tab here; indent with spaces"},
        {"a:\r\n  - p: 1\r\n  \tq: 2", "f:3:3: YAML allows no tab here; indent with spaces"},
        {"a:\n  -\tb", "f:2:4: YAML allows no tab here; indent with spaces"},
        {"a: |\n\tb", "f:2:1: YAML allows no tab here; indent with spaces"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *result = seen(cases[i][0]);
        assert_string_equal(result, cases[i][1]);
        free(result);
    }
}

TEST(aliases_cannot_fill_the_memory)
{
    for (int merges = 0; merges < 2; merges++) {
        char *text = xstrdup("a: &n0 {p: 1}\n");
        for (int i = 0; i < 40; i++)
            xappend(&text, "a: &n%d {%s: [*n%d, *n%d]}\n", i + 1, merges ? "<<" : "p", i, i);
        char *result = seen(text);
        assert_non_null(strstr(result, "too large"));
        free(result);
        free(text);
    }
}

TEST(any_text_is_read_or_gets_a_position)
{
    static const char *const parts[] = {
        "a: ", "&x ", "&y ", "*x ",  "*y ", "<<: ", "{",      "}",  "[",
        "]",   ", ",  "\n",  "\n  ", "- ",  "\t",   "long: ", "? ", "---\n"};
    struct random random = {2};
    for (int round = 0; round < 20000; round++) {
        char *text = xstrdup("long: &x {b: 1}\n"), *result = NULL;
        struct error error = {0};
        for (size_t i = random_below(&random, 10); i; i--)
            xappend(&text, "%s", parts[random_below(&random, COUNT_OF(parts))]);
        if (yaml_read(&(struct yaml_document){"f", "file", "a: b", text, write_entry, &result},
                      &error) < 0)
            assert_memory_equal(error.text, "f:", 2);
        else /* the template is taken only if an alias uses it */
            assert_non_null(strstr(text, "*x"));
        free(result);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_read_as_if_they_were_written_out),
        cmocka_unit_test(aliases_cannot_fill_the_memory),
        cmocka_unit_test(any_text_is_read_or_gets_a_position),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
