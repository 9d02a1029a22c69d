#include "report/html/template.h"

#include "base/alloc.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void templates_are_filled(void **state)
{
    (void)state;
    static const struct {
        const char *template, *data, *expected;
    } cases[] = {
        {"a {{x}} {{&x}} {{y}}.", "{\"x\": \"<{{y}}>\"}", "a &#60;{{y}}&#62; <{{y}}> ."},
        {"{{#x}}[{{x}}]{{/x}}{{^x}}no{{/x}}{{^y}}none{{/y}}", "{\"x\": \"1\"}", "[1]none"},
        {"{{#l}}{{.}},{{/l}}", "{\"l\": [\"a\", \"b\"]}", "a,b,"},
        /* An item does not inherit what it lacks. */
        {"{{#l}}({{x}}){{/l}}", "{\"x\": \"outer\", \"l\": [{}, {\"x\": \"b\"}]}", "()(b)"},
        {"{{#l}}{{x}}{{#l}}-{{/l}}({{*l}}){{/l}}",
         "{\"l\": [{\"x\": \"a\", \"l\": [{\"x\": \"b\"}]}]}", "a-(b())"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = NULL;
        size_t size = 0;
        FILE *out = open_memstream(&text, &size);
        json_t *data = json_loads(cases[i].data, 0, NULL);
        template_fill(out, cases[i].template, data);
        fclose(out);
        assert_string_equal(text, cases[i].expected);
        json_decref(data);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(templates_are_filled)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
