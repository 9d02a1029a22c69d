#include "agents/node/sampler.h"

#include "base/clock.h"
#include "base/table.h"
#include "testsuite/unit/fixtures/workshop.h"

#include <fcntl.h>
#include <sys/resource.h>

struct tally {
    int pid;
    struct sampler *sampler;
    double started;
    double running, blocked;
    int running_count, blocked_count, out_of_time;
    struct table threads; /* the time of each one's last timer sample */
};

static void count_sample(void *context, const struct sample *sample)
{
    struct tally *tally = context;
    tally->out_of_time += sample->time < tally->started || sample->time > clock_now();
    if (sample->blocked) {
        tally->blocked += sample->weight;
        tally->blocked_count++;
        return;
    }
    double *last = table_ensure(&tally->threads, sample->tid, sizeof *last);
    tally->out_of_time += sample->time < *last;
    *last = sample->time;
    tally->running += sample->weight;
    tally->running_count++;
}

static struct tally watch(const char *activity, double hertz)
{
    struct error error;
    if (sampler_check(&error) < 0) {
        print_message("skipped: %s\n", error.text);
        skip();
    }
    struct tally tally = {.pid = start_program("activities", activity), .started = clock_now()};
    tally.sampler = sampler_create(tally.pid, hertz);
    assert_null(sampler_problem(tally.sampler));
    return tally;
}

static void step(struct tally *tally)
{
    usleep(10000);
    assert_true(sampler_look(tally->sampler, count_sample, tally));
    sampler_drain(tally->sampler, count_sample, tally);
}

static void steps(struct tally *tally, int count)
{
    while (count--)
        step(tally);
}

/* The limit only keeps a broken sampler from hanging the test. */
#define STEP_UNTIL(tally, condition)                                                               \
    for (int limit = 3000; !(condition); step(&(tally)))                                           \
    assert_true(limit-- > 0)

static void finish(struct tally *tally)
{
    assert_int_equal(tally->out_of_time, 0);
    sampler_destroy(tally->sampler);
    table_free_values(&tally->threads);
    end_program(tally->pid);
}

static double cpu_seconds(const struct tally *tally)
{
    return sampler_usage(tally->sampler).cpu_seconds;
}

/* Like the timer, and unlike CPU time, this runs on while a hypervisor has taken the CPU away. */
static double unqueued_seconds(const struct tally *tally)
{
    char text[96] = "", *path = xprintf("/proc/%d/schedstat", tally->pid), *queued;
    FILE *file = fopen(path, "re");
    assert_non_null(file);
    assert_non_null(fgets(text, sizeof text, file));
    fclose(file);
    free(path);
    strtoull(text, &queued, 10);
    return clock_now() - 1e-9 * strtod(queued, NULL);
}

static void weights_add_up_across_changes_of_rate(void **state)
{
    (void)state;
    struct tally tally = watch("spin", 100);
    step(&tally);
    double before = unqueued_seconds(&tally), sampled = tally.running;
    for (int round = 0; round < 8; round++) {
        double hertz = round % 2 ? 1000 : 100, until = cpu_seconds(&tally) + 0.08;
        int count = tally.running_count;
        sampler_set_rate(tally.sampler, hertz);
        STEP_UNTIL(tally, cpu_seconds(&tally) > until);
        count = tally.running_count - count;
        assert_in_range(count, 0.04 * hertz, 0.3 * hertz);
    }
    assert_in_range(100 * (tally.running - sampled) / (unqueued_seconds(&tally) - before), 90, 115);
    finish(&tally);
}

static void a_sleeper_gives_blocked_samples(void **state)
{
    (void)state;
    struct tally tally = watch("sleep", 100);
    STEP_UNTIL(tally, tally.blocked_count == 20);
    assert_true(tally.blocked >= 20 * 0.01 && tally.blocked <= clock_now() - tally.started);
    assert_true(tally.running < 0.05);
    double before = tally.blocked;
    usleep(600000);
    step(&tally);
    assert_true(tally.blocked > before && tally.blocked - before < 0.3);
    finish(&tally);
}

static void a_stopped_process_is_not_blocked(void **state)
{
    (void)state;
    struct tally tally = watch("sleep", 100);
    kill(tally.pid, SIGSTOP);
    assert_int_equal(waitpid(tally.pid, NULL, WUNTRACED), tally.pid);
    steps(&tally, 5);
    assert_int_equal(tally.blocked_count, 0);
    finish(&tally);
}

static void only_working_threads_count(void **state)
{
    (void)state;
    static const struct {
        const char *activity;
        int threads;
    } CASES[] = {{"helpers", 1}, {"team", 3}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct tally tally = watch(CASES[i].activity, 100);
        STEP_UNTIL(tally, (int)tally.threads.entries.count >= CASES[i].threads &&
                              sampler_usage(tally.sampler).threads >= CASES[i].threads);
        tally.blocked_count = 0;
        steps(&tally, 45);
        assert_int_equal(sampler_usage(tally.sampler).threads, CASES[i].threads);
        assert_int_equal(tally.threads.entries.count, CASES[i].threads);
        assert_int_equal(tally.blocked_count, 0); /* though it has to queue for a core */
        finish(&tally);
    }
}

static int lowest_free_descriptor(void)
{
    int descriptor = open("/dev/null", O_RDONLY);
    close(descriptor);
    return descriptor;
}

static void many_threads_leave_descriptors_free(void **state)
{
    (void)state;
    static const char *const ACTIVITIES[] = {"churn", "crowd"};
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    int before = lowest_free_descriptor();
    for (size_t i = 0; i < COUNT_OF(ACTIVITIES); i++) {
        struct tally tally = watch(ACTIVITIES[i], 100);
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){before + 16, usual.rlim_max});
        steps(&tally, 45);
        int spare = lowest_free_descriptor();
        setrlimit(RLIMIT_NOFILE, &usual);
        assert_true(spare >= 0);
        finish(&tally);
    }
    assert_int_equal(lowest_free_descriptor(), before);
}

static void sampling_outlives_the_first_thread(void **state)
{
    (void)state;
    static const char *const ACTIVITIES[] = {"orphan", "exec"};
    for (size_t i = 0; i < COUNT_OF(ACTIVITIES); i++) {
        struct tally tally = watch(ACTIVITIES[i], 1000);
        STEP_UNTIL(tally, tally.running_count > 50);
        assert_int_equal(sampler_usage(tally.sampler).threads, 1);
        finish(&tally);
    }
}

static void a_zombie_has_ended_and_keeps_its_samples(void **state)
{
    (void)state;
    struct tally tally = watch("spin", 1000);
    STEP_UNTIL(tally, tally.running_count > 0);
    for (double until = cpu_seconds(&tally) + 0.01; cpu_seconds(&tally) < until; usleep(1000))
        sampler_look(tally.sampler, count_sample, &tally);
    siginfo_t info;
    kill(tally.pid, SIGKILL);
    assert_int_equal(waitid(P_PID, tally.pid, &info, WEXITED | WNOWAIT), 0);
    assert_false(sampler_look(tally.sampler, count_sample, &tally));
    int before = tally.running_count;
    sampler_drain(tally.sampler, count_sample, &tally);
    assert_true(tally.running_count > before);
    finish(&tally);

    struct sampler *late = sampler_create(tally.pid, 100);
    assert_false(sampler_look(late, count_sample, &tally));
    assert_int_equal(sampler_usage(late).threads, 1);
    sampler_destroy(late);
}

static void a_full_ring_counts_its_losses(void **state)
{
    (void)state;
    struct tally tally = watch("spin", 1000);
    for (double until = cpu_seconds(&tally) + 0.2; cpu_seconds(&tally) < until; usleep(10000))
        sampler_look(tally.sampler, count_sample, &tally);
    STEP_UNTIL(tally, sampler_usage(tally.sampler).lost > 0);
    assert_true(tally.running < cpu_seconds(&tally) - 0.05);
    finish(&tally);
}

static int build_fixture(void **state)
{
    return workshop_open(state) || system("cc -O2 -D_GNU_SOURCE " FIXTURES
                                          "activities.c -o $WORK/activities -pthread -ldl");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_add_up_across_changes_of_rate),
        cmocka_unit_test(a_sleeper_gives_blocked_samples),
        cmocka_unit_test(a_stopped_process_is_not_blocked),
        cmocka_unit_test(only_working_threads_count),
        cmocka_unit_test(many_threads_leave_descriptors_free),
        cmocka_unit_test(sampling_outlives_the_first_thread),
        cmocka_unit_test(a_zombie_has_ended_and_keeps_its_samples),
        cmocka_unit_test(a_full_ring_counts_its_losses),
    };
    return cmocka_run_group_tests(tests, build_fixture, workshop_close);
}
