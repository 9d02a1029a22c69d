#include "asl/suggest.h"
#include "base/values.h"
#include "testsuite/unit/db_sample.h"

struct value_case {
    const char *text;
    double value;
    const char *message; /* if it is refused */
};

static void expect(int (*parse)(const char *, double *, struct error *),
                   const struct value_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct error error = {""};
        double value = 0;
        int result = parse(cases[i].text, &value, &error);
        if (result != (cases[i].message ? -1 : 0) || fabs(value - cases[i].value) > 1e-9)
            fail_msg("'%s' gives %g %s", cases[i].text, value, error.text);
        if (cases[i].message)
            assert_contains(error.text, cases[i].message);
    }
}

static void percentages(void **state)
{
    (void)state;
    static const struct value_case cases[] = {
        {"5%", 0.05, NULL},
        {" 2.5 % ", 0.025, NULL},
        {".5%", 0.005, NULL},
        {"100%", 1, NULL},
        {"0", 0, NULL},
        {"0%", 0, NULL},
        {"5", 0, "write 5%"},
        {"0.05", 0, "write 5% or 0.05%"},
        {"101%", 0, "not a percentage"},
        {"-1%", 0, "not a"},
        {"2,5%", 0, "not a"},
        {"nan%", 0, "not a"},
        {"0x1%", 0, "not a"},
        {"5%%", 0, "not a"},
        {"", 0, "not a"},
    };
    expect(value_percentage, cases, COUNT_OF(cases));
}

static void durations(void **state)
{
    (void)state;
    static const struct value_case cases[] = {
        {"2s", 2, NULL},
        {"500 ms", 0.5, NULL},
        {"10m", 600, NULL},
        {"1.5H", 5400, NULL},
        {"0", 0, NULL},
        {"10", 600, NULL},
        {"1:30", 90, NULL},
        {"01:08:09", 4089, NULL},
        {"1-2", 93600, NULL},
        {"1-2:03", 93780, NULL},
        {"1-2:03:04", 93784, NULL},
        {"1.5", 0, "not a duration"},
        {"-2s", 0, "not a"},
        {"1:2:3:4", 0, "not a"},
        {"1-2:3:4:5", 0, "not a"},
        {"1:", 0, "not a"},
        {"2x", 0, "not a"},
        {"", 0, "not a"},
    };
    expect(value_duration, cases, COUNT_OF(cases));
}

static void misspelt_words_get_the_nearest_name(void **state)
{
    (void)state;
    static const char *const names[] = {"search", "report", "runs", "properties"};
    static const char *const cases[][2] = {
        {"serach", "did you mean 'search'?"},
        {"REPORT", "did you mean 'report'?"},
        {"run", "did you mean 'runs'?"},
        {"propertes", "did you mean 'properties'?"},
        {"mpirun", "choose from search, report, runs, properties"},
        {"", "choose from"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_int_equal(
            asl_suggest_unknown(&error, "command", cases[i][0], names, COUNT_OF(names)), -1);
        assert_contains(error.text, cases[i][1]);
    }
}

static int moment_at_a_million(const char *text, double *moment, struct error *error)
{
    return value_moment(text, 1e6, moment, error);
}

static void moments(void **state)
{
    (void)state;
    setenv("TZ", "UTC", 1);
    static const struct value_case cases[] = {{"1970-01-02", 86400, NULL},
                                              {"1970-01-01 01:30", 5400, NULL},
                                              {"1970-01-01T00:00:07", 7, NULL},
                                              {"1d", 1e6 - 86400, NULL},
                                              {"2026-02-30", 0, "expected a date"},
                                              {"2026-03", 0, "expected a date"},
                                              {"7", 0, "such as 7d"}};
    expect(moment_at_a_million, cases, COUNT_OF(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(percentages), cmocka_unit_test(durations),
                                       cmocka_unit_test(moments),
                                       cmocka_unit_test(misspelt_words_get_the_nearest_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
