/* Oversubscription and BadPinning on made-up nodes. */
#include "engine_evidence.h"

#include "base_near.h"

enum { RANKS = 4 };

static const char *const COUNTS[] = {"binding_threads", "binding_cpus", "binding_cores",
                                     "node_threads",    "node_cpus",    "node_cores",
                                     "cpu_quota"};

static const struct row {
    double counts[COUNT_OF(COUNTS)];
    double queued; /* of each rank's 10 s; it computes for the rest */
    const char *found, *advice;
    double severity;
} ROWS[] = {
    {{1, 2, 1, 4, 8, 4, 8}, 0.1, NULL, NULL, 0},
    {{4, 4, 2, 4, 4, 2, 4}, 0.1, NULL, NULL, 0}, /* all hardware threads are in use, on purpose */
    {{4, 2, 2, 4, 2, 2, 2}, 5, "Oversubscription", "4 threads take turns on 2 CPUs", 0.5},
    {{2, 1, 1, 4, 2, 2, 2}, 5, "Oversubscription", "4 threads take turns on 2 CPUs", 0.5},
    {{4, 64, 64, 4, 64, 64, 2}, 5, "Oversubscription", "cgroup", 0.5},
    {{1, 1, 1, 4, 8, 8, 8}, 5, "Oversubscription", "something else", 0.5},
    {{4, 1, 1, 4, 8, 8, 8}, 7.5, "BadPinning", "4 threads are bound to 1 of the node's 8", 0.75},
    {{2, 2, 1, 4, 8, 4, 8}, 0, "BadPinning", "share a core", 0.25},
};

static void add_rank(int rank, const struct row *row)
{
    static const char *const zeros[] = {"thread_wait_time", "lock_wait_time", "runtime_time"};
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++)
        add_count(rank, 0, COUNTS[i], row->counts[i]);
    for (size_t i = 0; i < COUNT_OF(zeros); i++)
        add_count(rank, 0, zeros[i], 0);
    add_count(rank, 0, "team", 1);
    add_count(rank, 0, "queued_time", row->queued);
    add_count(rank, HOT, "time", LIFETIME - row->queued);
}

TEST(the_advice_fits_the_node)
{
    for (const struct row *row = ROWS; row < ROWS + COUNT_OF(ROWS); row++) {
        start_engine(RANKS, NULL);
        for (int rank = 0; rank < RANKS; rank++)
            add_rank(rank, row);
        evaluate_evidence();
        int problems = 0;
        VEC_EACH (entry, engine.hypotheses.current) {
            const struct asl_property *property = &engine.program->properties[(*entry)->property];
            if (!(*entry)->listed || property->observation)
                continue;
            problems++;
            assert_string_equal(property->name, row->found ? row->found : "none");
            assert_non_null(strstr((*entry)->advice, row->advice ? row->advice : "none"));
            assert_near((*entry)->severity, row->severity, 1e-6);
        }
        assert_int_equal(problems, row->found != NULL);
        stop_engine(NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {ENGINE_CASE(the_advice_fits_the_node)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
