#include "base/table.h"

#include "base_support.h"

enum { COUNT = 5000 };

/* Keys that differ only in their high bits, 0 among them. */
static uint64_t key_of(size_t i)
{
    return (uint64_t)i << 40;
}

TEST(entries_survive_growth_in_their_order)
{
    static char values[COUNT];
    struct table table = {0};
    assert_null(table_get(&table, 0));
    for (size_t i = 0; i < COUNT; i++)
        table_put(&table, key_of(i), &values[COUNT - 1 - i]);
    for (size_t i = COUNT; i-- > 0;)
        table_put(&table, key_of(i), &values[i]);
    size_t seen = 0;
    TABLE_EACH (char, value, table) {
        assert_ptr_equal(value, &values[seen]);
        assert_ptr_equal(table_get(&table, key_of(seen)), value);
        assert_null(table_get(&table, key_of(seen++) + 1));
    }
    assert_int_equal(seen, COUNT);
    table_free(&table);
    assert_null(table_get(&table, 0));
}

TEST(a_loop_sees_new_entries_and_can_break)
{
    struct table table = {0};
    table_ensure(&table, 0, sizeof(int));
    int rounds = 0;
    TABLE_EACH (int, value, table) {
        assert_int_equal(*value, rounds);
        if (++rounds == 100)
            break;
        *(int *)table_ensure(&table, (uint64_t)rounds, sizeof(int)) += rounds;
        table_ensure(&table, (uint64_t)rounds + 1, sizeof(int));
    }
    assert_int_equal(rounds, 100);
    assert_int_equal(table.entries.count, 101);
    table_free_values(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(entries_survive_growth_in_their_order),
                                       cmocka_unit_test(a_loop_sees_new_entries_and_can_break)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
