/* A printed command is the command that ran. */
#include "base/random.h"
#include "base/shell.h"
#include "base_support.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

TEST(words_are_quoted_no_more_than_they_need)
{
    static const char *const cases[][2] = {{"a.out", "a.out"},
                                           {"", "''"},
                                           {"caf\xc3\xa9", "'caf\xc3\xa9'"},
                                           {"caf\xe9", "\"$(printf 'caf\\351')\""},
                                           {"a\tb", "\"$(printf 'a\\tb')\""}};
    struct arena arena = {0};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(shell_word(&arena, cases[i][0]), cases[i][1]);
    arena_free(&arena);
}

TEST(a_shell_gets_any_bytes_back_from_printable_text)
{
    enum { WORDS = 300, LONGEST = 8 };
    static const char awkward[] = "\n\n\t\r'\"\\%-$`!) 17a\xc3\xa9\xc2\x85";
    char words[WORDS][LONGEST + 1] = {0}, got[sizeof words];
    const char *command[WORDS + 3] = {"printf", "%s\\0"};
    struct random random = {1};
    struct arena arena = {0};
    for (size_t i = 0; i < WORDS; i++) {
        for (size_t k = random_below(&random, LONGEST + 1); k--;)
            words[i][k] = (char)(i % 3 ? awkward[random_below(&random, sizeof awkward - 1)]
                                       : 1 + (int)random_below(&random, 255));
        command[i + 2] = words[i];
    }
    const char *text = shell_command(&arena, command);
    json_t *valid = json_string(text);
    assert_non_null(valid);
    json_decref(valid);
    for (const char *c = text; *c; c++)
        assert_true((unsigned char)*c >= ' ' && *c != 0x7f);
    FILE *shell = popen(text, "r"); // NOLINT(cert-env33-c): the shell is what is tested
    assert_non_null(shell);
    size_t size = fread(got, 1, sizeof got, shell), at = 0;
    assert_int_equal(pclose(shell), 0);
    for (size_t i = 0; i < WORDS; at += strlen(words[i++]) + 1)
        assert_memory_equal(got + at, words[i], strlen(words[i]) + 1);
    assert_int_equal(at, size);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_quoted_no_more_than_they_need),
        cmocka_unit_test(a_shell_gets_any_bytes_back_from_printable_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
