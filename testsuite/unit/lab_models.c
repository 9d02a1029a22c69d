/* The cache simulator against a naive one, the predictor, and the guard. */
#include "agents/lab/caches.h"
#include "agents/lab/guard.h"
#include "agents/lab/predictor.h"
#include "base/vec.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { MOST_LINES = 600, LINE = 64 };

/* The lines that a level has seen, the latest first. */
struct history {
    uint64_t lines[MOST_LINES];
    size_t count;
};

/* Returns how many others of its set were used since, or -1. */
static long use(struct history *history, uint64_t line, uint64_t sets)
{
    size_t place = 0;
    long rivals = 0;
    for (; place < history->count && history->lines[place] != line; place++)
        rivals += history->lines[place] % sets == line % sets;
    bool known = place < history->count;
    history->count += !known;
    memmove(history->lines + 1, history->lines, place * sizeof line);
    history->lines[0] = line;
    return known ? rivals : -1;
}

static void follow_naively(struct history *histories, const struct caches *caches, uint64_t line,
                           struct tally *tally)
{
    long distance = use(&histories[MOST_LEVELS], line, 1);
    for (uint32_t i = 0; i < caches->count; i++) {
        long lines = (long)(caches->levels[i].size / LINE), ways = caches->levels[i].ways;
        long rivals = use(&histories[i], line, (uint64_t)(lines / ways));
        bool hit = rivals >= 0 && rivals < ways;
        tally->outcomes[i][hit                 ? OUTCOME_HIT
                           : distance < 0      ? OUTCOME_COLD
                           : distance >= lines ? OUTCOME_CAPACITY
                                               : OUTCOME_CONFLICT]++;
        if (hit)
            break;
    }
}

static void any_accesses_to_any_caches_give_what_a_naive_model_does(void **state)
{
    (void)state;
    for (unsigned short seed = 0; seed < 100; seed++) {
        unsigned short random[3] = {seed, 7, 7};
        struct caches caches = {1 + seed % 3U, LINE, {{0}}};
        for (uint32_t i = 0; i < caches.count; i++) {
            uint32_t ways = 1 + (uint32_t)nrand48(random) % 8;
            caches.levels[i] = (struct cache_level){
                (1 + (uint64_t)nrand48(random) % (8U << i)) * ways * LINE, ways};
        }
        struct simulator *simulator = simulator_create(&caches);
        struct history *histories = xcalloc(MOST_LEVELS + 1, sizeof *histories);
        struct tally got = {0}, expected = {0};
        uint64_t span = 1 + (uint64_t)nrand48(random) % MOST_LINES, stride = 1U << seed % 5;
        for (uint64_t i = 0; i < 3000; i++) {
            uint64_t line =
                stride *
                (nrand48(random) % 3 ? (uint64_t)nrand48(random) % (1 + i % span) : i % span);
            simulator_access(simulator, line * LINE + i % 8 * 8, 8, &got);
            follow_naively(histories, &caches, line, &expected);
        }
        assert_memory_equal(got.outcomes, expected.outcomes, sizeof got.outcomes);
        simulator_destroy(simulator);
        free(histories);
    }
}

static double missed_share(unsigned period)
{
    struct predictor *predictor = xcalloc(1, sizeof *predictor);
    unsigned short random[3];
    int missed = 0;
    for (unsigned i = 0; i < 200000; i++) {
        if (i % period == 0)
            memset(random, 1, sizeof random);
        missed += !predictor_foresees(predictor, 1, nrand48(random) >> 20 & 1);
        missed += !predictor_foresees(predictor, 2, true);
    }
    free(predictor);
    return missed / 200000.0;
}

static void the_predictor_learns_a_pattern_but_not_chance(void **state)
{
    (void)state;
    assert_true(missed_share(1000) < 0.02);
    assert_true(missed_share(200000) > 0.45);
}

static void spin(void *flag)
{
    while (!*(volatile bool *)flag)
        ;
}

static void what_faults_or_never_ends_is_given_up(void **state)
{
    (void)state;
    guard_prepare();
    assert_int_equal(guard_run(spin, NULL, &(bool){false}, 0.01), ENDING_TIMED_OUT);
    assert_int_equal(guard_run(spin, NULL, (void *)LINE, 10), ENDING_FAULTED);
    assert_int_equal(guard_run(spin, NULL, &(bool){true}, 10), ENDING_RETURNED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_accesses_to_any_caches_give_what_a_naive_model_does),
        cmocka_unit_test(the_predictor_learns_a_pattern_but_not_chance),
        cmocka_unit_test(what_faults_or_never_ends_is_given_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
