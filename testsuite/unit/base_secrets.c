#include "base/secrets.h"

#include "base/alloc.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static struct arena arena;

/* The words are apart by '|'. */
static const char *mask_words(const char *line)
{
    const char *words[32] = {0}, *joined = NULL;
    size_t count = 0;
    for (char *rest = arena_strdup(&arena, line); rest;)
        words[count++] = strsep(&rest, "|");
    for (const char *const *word = secrets_mask_command(&arena, words); *word; word++)
        joined = joined ? arena_printf(&arena, "%s|%s", joined, *word) : *word;
    return joined;
}

/* Each has one %s, where a credential stands. */
static const char *const COMMANDS[] = {
    "app|--password=%s|-n|2",
    "app|--db-password|%s|input",
    "app|-passwd|%s",
    "app|--token|%s",
    "app|--apiKey=%s",
    "java|-Djavax.net.ssl.keyStorePassword=%s|Main",
    "env|AWS_SECRET_ACCESS_KEY=%s|app",
    "mpirun|-x|HF_TOKEN=%s|-np|2|app",
    "env|DB_PASS=%s|app",
    "app|postgres://me:%s@db:5432/results",
    "app|https://host/data?access_token=%s&page=2",
    "app|Server=db;Pwd=%s;Port=1",
    "curl|-H|Authorization: Bearer %s|https://host",
    "curl|-H|X-Api-Key: %s|https://host",
    "curl|-s|-u|me:%s|https://host",
    "mysql|-u|me|-p%s|results",
    "sshpass|-p|%s|ssh|node",
    "app|{\"token\": \"%s\", \"n\": 2}",
    "sh|-c|TOKEN=%s ./app --tokens 512",
    "bash|-lc|export PGPASSWORD='%s'; psql",
    "sh|-c|./app --secret \"%s\" && echo done",
    "sh|-c|./app '--password=%s' input",
};

static void credentials_are_masked_and_nothing_else(void **state)
{
    (void)state;
    static const char letters[] = "abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ0123456789_+";
    unsigned seed = 1;
    for (size_t round = 0; round < 40 * COUNT_OF(COMMANDS); round++) {
        char secret[48] = "x7";
        for (size_t i = 2, length = 6 + (size_t)rand_r(&seed) % 40; i < length; i++)
            secret[i] = letters[(size_t)rand_r(&seed) % strlen(letters)];
        const char *form = COMMANDS[round % COUNT_OF(COMMANDS)];
        const char *expected = arena_printf(&arena, form, SECRET_MASK);
        assert_string_equal(mask_words(arena_printf(&arena, form, secret)), expected);
        assert_string_equal(mask_words(expected), expected);
    }
}

static void whole_values_and_known_shapes_are_masked(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"app|--password=two words;'|x", "app|--password=***|x"},
        {"app|--password|1234", "app|--password|***"},
        {"sh|-c|app --password 'two words' x", "sh|-c|app --password '***' x"},
        {"app|ftp://me:p@ss@host/x", "app|ftp://me:***@host/x"},
        {"app|ghp_"
         "aaaabbbbccccddddeeee11112222",
         "app|***"},
        {"app|id=AKIA"
         "AAAABBBBCCCCDDDD,x",
         "app|id=***,x"},
        {"app|eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.abc", "app|***"},
        {"app|--key=0123456789abcdef0123", "app|--key=***"},
        {"app|from-a-variable", "app|***"},
    };
    setenv("SERVICE_TOKEN", "from-a-variable", 1);
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(mask_words(CASES[i][0]), CASES[i][1]);
}

static void harmless_commands_stay(void **state)
{
    (void)state;
    static const char *const CASES[] = {
        "mpirun|-np|2|app|--tokens|512|--max-tokens=4096|--token|7|--tokenizer|bert-base-2024",
        "app|--password-file|/etc/pw|--secret-name=db|--no-password|input|--password|--verbose",
        "ffmpeg|-pass|2|--passes=3|--bypass|cache|--author|Ada|--key|energy|--keyword=relax",
        "env|PWD=/home/me|TOKENIZERS_PARALLELISM=false|OMP_NUM_THREADS=4|app|--eos_token=</s>",
        "app|https://host:8080/a@b|ssh://git@host/repo|me@host:/data|--auth|none||",
        "sh|-c|app --token \"$TOKEN\" --password=${PW} -p 4",
        "sh|-c|mkdir -p out; cat /etc/passwd x1234567",
        "pw.x|-in|si.in|task-0123456789abcdef0123456789abcdef|--credentials=key.json",
        "caf\xe9|\xff\xfe",
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(mask_words(CASES[i]), CASES[i]);
}

static void output_is_masked(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"error: invalid token a1b2c3d4e5f6", "error: invalid token ***"},
        {"login failed, password: opensesame", "login failed, password: ***"},
        {"cannot log in with swordfish today", "cannot log in with *** today"},
        {"syntax error near unexpected token fi", "syntax error near unexpected token fi"},
        {"the password was wrong", "the password was wrong"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(secrets_mask_output(&arena, CASES[i][0], "app --password swordfish"),
                            CASES[i][1]);
}

static int free_arena(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(credentials_are_masked_and_nothing_else),
        cmocka_unit_test(whole_values_and_known_shapes_are_masked),
        cmocka_unit_test(harmless_commands_stay),
        cmocka_unit_test(output_is_masked),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
