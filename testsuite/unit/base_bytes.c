#include "base/bytes.h"

#include "base/alloc.h"
#include "base_support.h"

#include <math.h>

TEST(values_come_back)
{
    static const int64_t integers[] = {0, 1, -1, 63, 64, -65, 128, INT64_MAX, INT64_MIN};
    static const double reals[] = {0, -1.5, 1e-310, INFINITY};
    struct bytes bytes = {0};
    for (size_t i = 0; i < COUNT_OF(integers); i++) {
        bytes_put_int(&bytes, integers[i]);
        bytes_put_uint(&bytes, (uint64_t)integers[i]);
    }
    for (size_t i = 0; i < COUNT_OF(reals); i++)
        bytes_put_real(&bytes, reals[i]);
    bytes_put_text(&bytes, NULL);
    bytes_put_text(&bytes, "");
    bytes_put_text(&bytes, "text");
    struct reader reader = {.data = bytes.data, .size = bytes.size};
    for (size_t i = 0; i < COUNT_OF(integers); i++) {
        assert_int_equal(reader_int(&reader), integers[i]);
        assert_int_equal(reader_uint(&reader), integers[i]);
    }
    for (size_t i = 0; i < COUNT_OF(reals); i++)
        assert_true(reader_real(&reader) == reals[i]);
    assert_null(reader_text(&reader));
    assert_string_equal(reader_text(&reader), "");
    assert_string_equal(reader_text(&reader), "text");
    assert_true(reader.size == 0 && !reader.failed);
    bytes_free(&bytes);
}

TEST(dropping_keeps_the_rest)
{
    struct bytes bytes = {0};
    bytes_put_uint(&bytes, 127);
    bytes_put_uint(&bytes, 300);
    bytes_drop(&bytes, 1);
    assert_int_equal(bytes.size, 2);
    assert_memory_equal(bytes.data, "\xac\x02", 2);
    bytes_free(&bytes);
}

TEST(a_malformed_text_fails_for_good)
{
    static const struct {
        uint8_t data[12];
        size_t size;
    } rows[] = {
        {{0}, 0},
        {{0x80}, 1},
        {{3, 'a', 0}, 3},
        {{2, 'a', 'b', 1}, 4},
        {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1, 1}, 12},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct reader reader = {.data = rows[i].data, .size = rows[i].size};
        assert_null(reader_text(&reader));
        assert_int_equal(reader_uint(&reader), 0);
        assert_true(reader.failed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_come_back),
                                       cmocka_unit_test(dropping_keeps_the_rest),
                                       cmocka_unit_test(a_malformed_text_fails_for_good)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
