/* The account of core time, on made-up evidence. */
#include "engine_evidence.h"

#include "db/record.h"
#include "engine/coverage.h"
#include "engine/figures.h"

enum { RUNS = 150, RANKS = 2, INIT = 0x300, WRITE, WAIT };
enum { COMPUTING, IN_MPI, STARTING, WRITING, ASLEEP, QUEUING, PARTS };

struct account {
    double unexplained, limit, listed;
    double problems, breakdown;
};

static struct account take_account(void)
{
    evaluate_evidence();
    coverage_assign(&engine.hypotheses, engine.model);
    figure_list figures = {0};
    figures_evaluate(&engine.hypotheses, engine.model, &figures);
    struct account account = {NAN, NAN, 0, 0, 0};
    VEC_EACH (figure, figures) {
        if (strcmp(figure->section, SECTION_UNEXPLAINED) == 0) {
            assert_non_null(figure->note);
            account.listed += figure->value;
        } else if (strcmp(figure->section, SECTION_VERDICT) == 0) {
            *(strcmp(figure->name, FIGURE_UNEXPLAINED) == 0 ? &account.unexplained
                                                            : &account.limit) = figure->value;
        } else if (strcmp(figure->section, "breakdown") == 0 && !isnan(figure->value)) {
            account.breakdown += figure->value;
        }
    }
    VEC_EACH (hypothesis, engine.hypotheses.current)
        if ((*hypothesis)->listed &&
            !engine.program->properties[(*hypothesis)->property].observation)
            account.problems += (*hypothesis)->severity;
    VEC_FREE(figures);
    return account;
}

static void add_rank_facts(int rank, double io, double sleep, double queued)
{
    static const char *const zeros[] = {"thread_wait_time", "lock_wait_time", "runtime_time",
                                        "region_time", "team_time"};
    for (size_t i = 0; i < COUNT_OF(zeros); i++)
        add_count(rank, 0, zeros[i], 0);
    add_count(rank, 0, "team", 1);
    add_count(rank, 0, "io_time", io);
    add_count(rank, 0, "sleep_time", sleep);
    add_count(rank, 0, "queued_time", queued);
    add_count(rank, 0, "cpu_time", LIFETIME - sleep - queued);
}

/* Every call is examined, and transfers too few bytes to be near a limit. */
static void add_calls(int rank, uint64_t site, double seconds, double waiting)
{
    static const char *const zeros[] = {"time_in_team",    "team_idle_time", "bytes_opposite",
                                        "bytes_delivered", "failed_polls",   "polling_time"};
    for (size_t i = 0; i < COUNT_OF(zeros); i++)
        add_count(rank, site, zeros[i], 0);
    add_count(rank, site, "time", seconds);
    add_count(rank, site, "calls", CALLS);
    add_count(rank, site, "transfers", CALLS);
    add_count(rank, site, "bytes", 8 * CALLS);
    add_scaled(rank, site, "late_sender", waiting, 1, 0);
    add_scaled(rank, site, "waiting", waiting, 1, 0);
    add_scaled(rank, site, "transferring", seconds - waiting, 1, 0);
}

static void a_wait_explains_its_time_and_no_more(void **state)
{
    (void)state;
    start_engine(RANKS, NULL);
    for (int rank = 0; rank < RANKS; rank++) {
        add_rank_facts(rank, 0, 0, 0);
        add_calls(rank, RECV, 6, 4);
        add_count(rank, HOT, "time", 4);
    }
    struct account account = take_account();
    assert_float_equal(account.problems, 0.4, 1e-6);
    assert_float_equal(account.unexplained, 0.6, 1e-6);
    assert_float_equal(account.listed, 0.6, 1e-6);
}

static void quick_transfers_are_near_their_limit(void **state)
{
    (void)state;
    start_engine(RANKS, NULL);
    for (int rank = 0; rank < RANKS; rank++) {
        add_rank_facts(rank, 0, 0, 0);
        add_calls(rank, RECV, 9.5, 0);
        add_count(rank, RECV, "transfers", 1e6);
        add_count(rank, RECV, "bytes", 1e11);
    }
    struct account account = take_account();
    assert_float_equal(account.unexplained, 0.05, 1e-6);
    assert_int_equal(db_verdict(account.problems > 0, false, account.unexplained, account.limit),
                     VERDICT_SOUND);
}

static double random_share(void)
{
    return (1 + (double)random_below(1000)) / 1000;
}

/* Nothing in these runs is near a limit. Each listing may leave out what is under 2%. */
static void no_large_share_is_without_a_problem_or_a_place(void **state)
{
    for (int run = 0; run < RUNS; run++) {
        start_engine(RANKS, NULL);
        add_place(INIT, "MPI_Init", KIND_Setup);
        double parts[PARTS], sum = 0;
        for (int i = 0; i < PARTS; i++)
            sum += parts[i] = pow(random_share(), 4);
        for (int i = 0; i < PARTS; i++)
            parts[i] *= LIFETIME / sum;
        double waiting = random_share() < 0.5 ? 0 : random_share();
        bool sampled = random_share() < 0.8, known = random_share() < 0.9;
        for (int rank = 0; rank < RANKS; rank++) {
            if (known)
                add_rank_facts(rank, parts[WRITING], parts[ASLEEP], parts[QUEUING]);
            add_calls(rank, RECV, parts[IN_MPI], waiting * parts[IN_MPI]);
            add_calls(rank, INIT, parts[STARTING], 0);
            add_count(rank, HOT, "time", sampled * parts[COMPUTING]);
            add_count(rank, EXTRA, "blocked_time", sampled * parts[ASLEEP]);
        }
        struct account account = take_account();
        assert_true(account.unexplained >= 0 && account.unexplained <= 1);
        assert_true(account.problems + account.unexplained >= 1 - 1e-6);
        assert_true(account.listed >= account.unexplained - PARTS * 0.02);
        assert_true(account.listed <= 1 + 1e-6);
        assert_int_not_equal(
            db_verdict(account.problems > 0, false, account.unexplained, account.limit),
            VERDICT_SOUND);
        stop_engine(state);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ENGINE_CASE(a_wait_explains_its_time_and_no_more),
        ENGINE_CASE(quick_transfers_are_near_their_limit),
        cmocka_unit_test(no_large_share_is_without_a_problem_or_a_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
