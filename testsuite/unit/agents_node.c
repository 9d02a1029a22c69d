/* Bindings on a synthetic topology, cgroups in made-up files, and trends of memory. */
#include "agents/node/crowding.h"
#include "agents/node/memory_series.h"
#include "base_near.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(the_tightest_set_is_found)
{
    static const struct {
        const char *bindings[5];
        struct crowd first; /* that the first thread is in */
    } rows[] = {
        {{"0-1", "2-3"}, {1, 2, 1}},
        {{"0-7", "0-7", "0-7"}, {3, 8, 4}},
        {{"0", "0", "4"}, {2, 1, 1}},
        {{"0", "1"}, {2, 2, 1}},
        {{"0", "0-1", "0-1", "2-3"}, {3, 2, 1}},
        {{"6", "0", "0"}, {1, 1, 1}},
    };
    hwloc_topology_t topology;
    hwloc_topology_init(&topology);
    hwloc_topology_set_synthetic(topology, "core:4 pu:2");
    assert_int_equal(hwloc_topology_load(topology), 0);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct crowding crowding = {0};
        for (const char *const *binding = rows[i].bindings; *binding; binding++) {
            hwloc_bitmap_list_sscanf(cpus, *binding);
            crowding_add(&crowding, cpus);
        }
        crowding_judge(&crowding, topology);
        assert_memory_equal(&crowding.sets.items->tightest, &rows[i].first, sizeof(struct crowd));
        assert_true(crowding.node.cpus == 8 && crowding.node.cores == 4);
        crowding_free(&crowding);
    }
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
}

TEST(the_least_quota_above_a_cgroup_counts)
{
    static const struct {
        const char *path, *text; /* without a text it is a folder */
    } files[] = {{"job", NULL},
                 {"job/step", NULL},
                 {"cpu", NULL},
                 {"cpu/old", NULL},
                 {"job/cpu.max", "150000 100000\n"},
                 {"job/step/cpu.max", "max 100000\n"},
                 {"cpu/cpu.cfs_quota_us", "-1\n"},
                 {"cpu/cpu.cfs_period_us", "100000\n"},
                 {"cpu/old/cpu.cfs_quota_us", "50000\n"},
                 {"cpu/old/cpu.cfs_period_us", "100000\n"},
                 {"v2", "0::/job/step\n"},
                 {"v1", "5:cpuset:/job\n4:cpu,cpuacct:/old\n"},
                 {"free", "4:cpu:/\n3:cpuset:/old\n0::/\n"}};
    char root[] = "/tmp/sounder-cgroups-XXXXXX";
    assert_true(mkdtemp(root) && chdir(root) == 0);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        FILE *file = files[i].text ? fopen(files[i].path, "w") : NULL;
        assert_true(file ? fputs(files[i].text, file) >= 0 && fclose(file) == 0
                         : mkdir(files[i].path, 0700) == 0);
    }
    assert_near(topology_quota("v2", root), 1.5, 1e-9);
    assert_near(topology_quota("v1", root), 0.5, 1e-9);
    assert_true(isinf(topology_quota("free", root)) && isinf(topology_quota("missing", root)));
    for (size_t i = COUNT_OF(files); i-- > 0;)
        remove(files[i].path);
    assert_int_equal(rmdir(root), 0);
}

enum course { LEAK, FREED_AT_THE_END, FILLED, ONE_STEP, GROWN_EARLY, SAW };

static struct memory_size size_at(enum course course, double share)
{
    double sizes[] = {[LEAK] = share,
                      [FREED_AT_THE_END] = share < 0.97 ? share : 0,
                      [FILLED] = share,
                      [ONE_STEP] = share > 0.6,
                      [GROWN_EARLY] = fmin(3 * share, 1),
                      [SAW] = fmod(7.3 * share, 1)};
    return (struct memory_size){1e9 * sizes[course], 1e9 * (course == FILLED ? 1 : sizes[course])};
}

TEST(only_lasting_growth_is_steady)
{
    for (enum course course = LEAK; course <= SAW; course++) {
        for (int looks = 30; looks <= 300000; looks *= 100) {
            struct memory_series series = {0};
            for (int i = 0; i <= looks; i++)
                series_add(&series, 100 + 0.03 * i, size_at(course, (double)i / looks));
            struct memory_trend trend = series_trend(&series);
            assert_int_equal(trend.growth > 1e8 && trend.steadiness > 0.8,
                             course <= FREED_AT_THE_END);
            assert_true(course > FREED_AT_THE_END || fabs(trend.growth - 0.75e9) < 0.12e9);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_tightest_set_is_found),
                                       cmocka_unit_test(the_least_quota_above_a_cgroup_counts),
                                       cmocka_unit_test(only_lasting_growth_is_steady)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
