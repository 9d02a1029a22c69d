#include "base/arena.h"

#include "base/alloc.h"
#include "base_support.h"

#include <string.h>

static size_t count_of_byte(const unsigned char *piece, size_t size, size_t byte)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += piece[i] == byte;
    return count;
}

TEST(pieces_are_zeroed_aligned_and_apart_also_after_a_reset)
{
    static const size_t sizes[] = {1, 0, 17, 30000, 5000, 100000, 3};
    struct arena arena = {0};
    for (int round = 0; round < 2; round++) {
        unsigned char *pieces[COUNT_OF(sizes)];
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            pieces[i] = arena_alloc(&arena, sizes[i]);
            assert_int_equal((uintptr_t)pieces[i] % _Alignof(max_align_t), 0);
            assert_int_equal(count_of_byte(pieces[i], sizes[i], 0), sizes[i]);
            memset(pieces[i], (int)i + 1, sizes[i]);
        }
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            assert_int_equal(count_of_byte(pieces[i], sizes[i], i + 1), sizes[i]);
        arena_reset(&arena);
    }
    arena_free(&arena);
    assert_null(arena.blocks);
}

TEST(texts_are_copied)
{
    struct arena arena = {0};
    char text[] = "text";
    const char *copy = arena_strdup(&arena, text);
    text[0] = 'n';
    assert_string_equal(copy, "text");
    assert_null(arena_strdup(&arena, NULL));
    assert_string_equal(arena_printf(&arena, "%s %d", text, 7), "next 7");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_are_zeroed_aligned_and_apart_also_after_a_reset),
        cmocka_unit_test(texts_are_copied)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
