#include "base/units.h"

#include "base/alloc.h"
#include "base_support.h"

TEST(quantities_read_well)
{
    static const struct {
        struct units (*format)(double);
        double value;
        const char *text;
    } rows[] = {
        {units_time, 0, "0 s"},
        {units_time, 40e-9, "40 ns"},
        {units_time, 12e-6, "12 us"},
        {units_time, 0.35, "350 ms"},
        {units_time, 0.9999, "1.0 s"},
        {units_time, 2, "2.0 s"},
        {units_time, 9.96, "10 s"},
        {units_time, -0.002, "-2.0 ms"},
        {units_time, 5400, "1.5 h"},
        {units_bytes, 0, "0 B"},
        {units_bytes, 48, "48 B"},
        {units_bytes, 2.5, "2.5 B"},
        {units_bytes, 1024, "1.0 KiB"},
        {units_bytes, 0x1.8p20, "1.5 MiB"},
        {units_bytes, 0x1p50, "1024 TiB"},
        {units_number, 1500, "1500"},
        {units_number, 1234.56, "1235"},
        {units_number, 0.12345, "0.123"},
        {units_number, -0.0, "0"},
        {units_number, 1e300, "1e+300"},
        {units_percent, 0.36, "36%"},
        {units_percent, 0.015, "1.5%"},
        {units_percent, 1, "100%"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(rows[i].format(rows[i].value).text, rows[i].text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(quantities_read_well)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
