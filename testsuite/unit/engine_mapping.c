/* Mappings of grids that are too large to run. */
#include "base/random.h"
#include "strategies/tuning/mapping.h"
#include "testsuite/unit/base_support.h"

/* A shuffled cube of ranks goes onto nodes that each take a cube of `part` ranks a side. */
static void check_cube(int side, int part, uint64_t seed)
{
    int ranks = side * side * side, across = side / part,
        *owners = xcalloc((size_t)ranks, sizeof(int));
    struct db_snapshot snapshot = {.run.ranks = ranks};
    struct random random = {seed};
    for (int i = 0; i < ranks; i++) {
        size_t other = random_below(&random, (size_t)i + 1);
        owners[i] = owners[other];
        owners[other] = i;
    }
    for (int i = 0; i < ranks; i++)
        for (int stride = 1; stride < ranks; stride *= side)
            if (i / stride % side)
                VEC_PUSH(snapshot.messages, (struct db_traffic){1, owners[i], owners[i - stride], 1,
                                                                INT64_C(1) << 40});
    host_list hosts = {0};
    struct mapping mapping;
    assert_int_equal(
        hostlist_read(arena_printf(&snapshot.arena, "n[1-%d]", across * across * across), &hosts,
                      &snapshot.arena, NULL),
        0);
    assert_int_equal(mapping_find(&snapshot, &hosts, &mapping, NULL), 0);
    int blocks = 3 * (across - 1) * side * side, *taken = xcalloc(hosts.count, sizeof(int));
    print_message("%d ranks on %zu nodes: %d faces between nodes, %d for blocks\n", ranks,
                  hosts.count, (int)(mapping.after >> 40), blocks);
    assert_in_range(mapping.after >> 40, 1, blocks * 115 / 100);
    for (int i = 0; i < ranks; i++)
        assert_in_range(++taken[mapping.nodes[i]], 1, part * part * part);
    free(taken);
    free(owners);
    free(mapping.nodes);
    VEC_FREE(hosts);
    VEC_FREE(snapshot.messages);
    arena_free(&snapshot.arena);
}

TEST(shuffled_cubes_come_near_to_blocks)
{
    if (!mapping_is_available()) {
        print_message("skipped: built without METIS\n");
        skip();
    }
    static const int shapes[][2] = {{4, 2}, {6, 2}, {6, 3}, {8, 2}, {8, 4}, {12, 4}, {16, 4}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        check_cube(shapes[i][0], shapes[i][1], i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(shuffled_cubes_come_near_to_blocks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
