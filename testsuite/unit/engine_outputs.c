/* Trials that compute what the baseline does are kept, and all others are rejected. */
#include "base/random.h"
#include "strategies/tuning/output_match.h"
#include "testsuite/unit/base_support.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum outcome { SAME, DIFFERS, UNKNOWN };

struct run {
    const void *data;
    size_t size;
    const char *name; /* NULL for the standard output */
};

#define PRINTS(text) ((struct run){text, strlen(text), NULL})

/* The record goes through its encoding, as it does in a tuning. Returns its size. */
static size_t record(struct run run, int threads, struct outputs *outputs)
{
    int file = memfd_create("output", 0);
    assert_int_equal(write(file, run.data, run.size), run.size);
    char *path = xprintf("/proc/self/fd/%d", file);
    struct outputs read = {.seconds = threads / 4.0, .figure = NAN, .ranks = 1, .threads = threads};
    struct bytes bytes = {0};
    outputs_expect_echo(&read, threads == 8 ? "" : "OMP_SCHEDULE=dynamic,64");
    outputs_read(&read, &(struct output_file){run.name ? run.name : STANDARD_OUTPUT, path}, 1,
                 INFINITY);
    outputs_encode(&read, &bytes);
    assert_true(outputs_decode(outputs, &bytes));
    size_t size = bytes.size;
    bytes_free(&bytes);
    outputs_free(&read);
    free(path);
    close(file);
    return size;
}

/* The baselines have eight threads, and the trial two. */
static enum outcome judged(struct run first, struct run second, struct run trial)
{
    struct outputs runs[3];
    struct arena arena = {0};
    record(first, 8, &runs[0]);
    record(second, 8, &runs[1]);
    record(trial, 2, &runs[2]);
    struct output_match match = output_match(
        &(struct output_baselines){{&runs[0], &runs[1]}, 2, NULL}, &runs[2], true, &arena);
    VEC_FREE(match.streams);
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        outputs_free(&runs[i]);
    arena_free(&arena);
    return match.difference ? DIFFERS : match.numbers || match.bytes ? SAME : UNKNOWN;
}

#define RESULT "energy -1234.5678\n"
#define EIGHT(text) text text text text text text text text

TEST(text_is_judged_by_its_results)
{
    /* Without a second baseline, the two agree in everything, as they may by chance. */
    static const struct {
        enum outcome outcome;
        const char *first, *trial, *second;
    } cases[] = {
        {SAME, RESULT "took 1.2 s\n", RESULT "took 340 ms\n", NULL},
        {SAME, RESULT "Total wall time: 0:00:02\n", RESULT "Total wall time: 0:00:01\n", NULL},
        {SAME, RESULT "real 1m2.5s\n", RESULT "real 20.1s\n", NULL},
        {SAME, RESULT "done in 2.0\n", RESULT "done in 0.5\n", NULL},
        {SAME, RESULT "1.9\n", RESULT "0.5\n", NULL},
        {SAME, RESULT "x 713\n", RESULT "x 201\n", RESULT "x 790\n"},
        {SAME, RESULT "33333333 updates/s, 2.5 GFlop/s\n", RESULT "50000000 updates/s, 4 GFlop/s\n",
         NULL},
        {SAME, "Mon Mar  2 23:59:58 UTC 2026 " RESULT, "Tue Mar  3 00:00:01 UTC 2026 " RESULT,
         NULL},
        {SAME, "2026-03-02T23:59:58Z " RESULT, "2026-03-03T00:00:01Z " RESULT, NULL},
        {SAME, RESULT "starts on 2Mar2026 at  6: 9: 8\n", RESULT "starts on 2Mar2026 at  6:10:11\n",
         NULL},
        {SAME, "host alpha pid 71: " RESULT, "host beta pid 99: " RESULT, NULL},
        {SAME, "on node017\n" RESULT, "on node003\n" RESULT, NULL},
        {SAME, "using 8 threads: " RESULT, "using 2 threads: " RESULT, NULL},
        {SAME, "p=8\n" RESULT, "p=2\n" RESULT, NULL},
        {SAME, "with default: " RESULT, "with dynamic,64: " RESULT, NULL},
        {SAME, RESULT "125 rows per thread\n", RESULT "500 rows per thread\n", NULL},
        {SAME, RESULT "peak memory 120.5 MB\n", RESULT "peak memory 80.25 MB\n", NULL},
        {SAME, "a 1.5\nb 2.5\n" RESULT, RESULT "b 2.5\na 1.5\n", NULL},
        {SAME, EIGHT("hello from thread 3\n") RESULT,
         "hello from thread 0\nhello from thread 1\n" RESULT, NULL},
        {SAME, EIGHT("thread 0 did 250 rows\n"), "thread 0 did 1100 rows\nthread 1 did 900 rows\n",
         NULL},
        {SAME, RESULT "Timings\nfft 12 0.25 20.0\nio 3 0.01 1.0\n",
         RESULT "Timings\nhalo 4 0.1 9.0\nfft 12 0.11 30.0\n", NULL},
        {SAME, "Step Temp CPU\n10 1.44021 0.25\n", "Step Temp CPU\n10 1.44021 0.11\n", NULL},
        {SAME, "WARNING: too many for\nthis computer\n\n" RESULT, RESULT, NULL},
        {SAME, "sum 0.30000000000000004\n", "sum 0.29999999999999999\n", NULL},
        {SAME, "sum 1.2346D+03 drift 1.1e-16\n", "sum 1.2345D+03 drift -0.0\n", NULL},
        {SAME, "sum 1000.12500000000\n", "sum 1000.15625000000\n", NULL},
        {DIFFERS, "samples 200 took 1.2 s\n", "samples 50 took 0.3 s\n",
         "samples 200 took 1.3 s\n"},
        {DIFFERS, "time 1.2 samples 200 threads 8\n", "time 0.3 samples 50 threads 2\n", NULL},
        {DIFFERS, "8 threads 200000 samples in 2.0 s\n", "2 threads 50000 samples in 0.5 s\n",
         NULL},
        {DIFFERS, "n 100\nsamples 8\n", "n 100\nsamples 2\n", NULL},
        {DIFFERS, "n 100\npi 3.141581\n", "n 100\npi 3.141702\n", NULL},
        {DIFFERS, "n 100\nx 0.1\n", "n 100\nx 0.2\n", NULL},
        {DIFFERS, "n 100\ncharge 1.60e-25\n", "n 100\ncharge 0.40e-25\n", NULL},
        {DIFFERS, "n 100\n" RESULT, "n 100\nenergy nan\n", NULL},
        {DIFFERS, "n 100\n" RESULT, "n 100\nenergy 1234.5678\n", NULL},
        {DIFFERS, "n 100\n" RESULT, "n 100\n", NULL},
        {DIFFERS, "n 100\ntime-averaged " RESULT, "n 100\ntime-averaged energy -1230.1234\n", NULL},
        {DIFFERS, RESULT "check on 8 threads passed\n", RESULT "check on 2 threads failed\n", NULL},
        {DIFFERS, "n 100\nsum 9f86d081884c7d65\n", "n 100\nsum 60303ae22b998861\n", NULL},
        {DIFFERS, "n 100\nsum 18446744073709551615\n", "n 100\nsum 18446744073709551614\n", NULL},
        {DIFFERS, RESULT EIGHT("step took 0.1 s\n") EIGHT("step took 0.1 s\n"),
         RESULT "step took 0.1 s\nstep took 0.1 s\nstep took 0.1 s\nstep took 0.1 s\n", NULL},
        {DIFFERS, "n 100\n" EIGHT("thread 0: 2500 samples\n"),
         "n 100\nthread 0: 2500 samples\nthread 1: 2500 samples\n", NULL},
        {DIFFERS, "n 100\n" EIGHT("0.731058\n"), "n 100\n0.731058\n0.268941\n", NULL},
        {DIFFERS, "n 100\nrun kqzv hits 7853\n", "n 100\nrun mwpt hits 1963\n",
         "n 100\nrun xbyd hits 7853\n"},
        {DIFFERS, "n 100\ntime of 2000 samples: 1.9\n", "n 100\ntime of 500 samples: 0.5\n", NULL},
        {DIFFERS, "n 100\nlocal energy -5.25031\n", "n 100\nlocal energy -5.31002\n", NULL},
        {DIFFERS, "n 100\nRadial distribution\n0.5 1.2031\n",
         "n 100\nRadial distribution\n0.5 1.1975\n", NULL},
        {DIFFERS, "n 100\n2000 samples (per thread: 250)\n",
         "n 100\n500 samples (per thread: 250)\n", NULL},
        {DIFFERS, "epoch 11 took 1 s\nepoch 12 took 1 s\n" RESULT, "epoch 11 took 1 s\n" RESULT,
         NULL},
        {DIFFERS, "n 100\nthread 0 did 300\nthread 1 did 500\n", "n 100\nthread 0 did 200\n",
         "n 100\nthread 0 did 450\nthread 1 did 350\n"},
        {SAME, "thread 0 did 400\nthread 1 did 400\n", "thread 0 did 450\nthread 1 did 350\n",
         NULL},
        {SAME, "2000 samples (per thread: 250)\n" RESULT,
         "2000 samples (per thread: 1000)\n" RESULT, NULL},
        {SAME, "local size 125\n" RESULT, "local size 500\n" RESULT, NULL},
        {UNKNOWN, "", "", NULL},
        {UNKNOWN, "using 8 threads\ntook 2.0 s\ndone\n", "using 2 threads\ntook 0.5 s\ndone\n",
         NULL},
        {UNKNOWN, "pi 3.1417\n", "pi 3.1411\n", "pi 3.1402\n"},
    };
    int wrong = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *second = cases[i].second ? cases[i].second : cases[i].first;
        enum outcome outcome =
            judged(PRINTS(cases[i].first), PRINTS(second), PRINTS(cases[i].trial));
        if (outcome != cases[i].outcome && ++wrong)
            print_error("%d instead of %d for\n%s", outcome, cases[i].outcome, cases[i].trial);
    }
    assert_int_equal(wrong, 0);
}

/* The rows have the same values for the same seed, with a relative error that grows from row to
 * row. */
static char *table(uint64_t seed, size_t rows, double error, double growth, struct random *random)
{
    char *text = NULL;
    size_t size = 0, shift = growth == 1 ? random_below(random, rows) : 0;
    FILE *out = open_memstream(&text, &size);
    for (size_t i = 0; i < rows; i++) {
        size_t row = (i + shift) % rows;
        struct random own = {seed * 100000 + row};
        double value = (1 + random_uniform(&own)) *
                       (1 + error * pow(growth, (double)row) * random_normal(random));
        fprintf(out, "row %zu value %.12g, %.3f s\n", 1000 + row, value, random_uniform(random));
    }
    fclose(out);
    return text;
}

static enum outcome judged_table(uint64_t seed, size_t rows, size_t trial_rows, double error,
                                 double growth)
{
    struct random random = {seed};
    char *texts[] = {table(seed, rows, 0, growth, &random), table(seed, rows, 0, growth, &random),
                     table(seed, trial_rows, error, growth, &random)};
    enum outcome outcome = judged(PRINTS(texts[0]), PRINTS(texts[1]), PRINTS(texts[2]));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    return outcome;
}

TEST(tables_may_be_rounded_and_reordered_but_not_changed)
{
    for (uint64_t seed = 1; seed <= 100; seed++) {
        size_t rows = 10 + seed * seed / 8;
        assert_int_equal(judged_table(seed, rows, rows, 1e-9, 1), SAME);
        assert_int_equal(judged_table(seed, rows, rows, 3e-3, 1), DIFFERS);
        assert_int_equal(judged_table(seed, rows, rows - 1, 0, 1), DIFFERS);
    }
}

TEST(rounding_may_grow_but_not_without_bound)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        assert_int_equal(judged_table(seed, 100, 100, 1e-11, pow(1e7, 0.01)), SAME);
        assert_int_equal(judged_table(seed, 100, 100, 1e-11, pow(1e10, 0.01)), DIFFERS);
    }
}

TEST(binary_files_may_be_rounded_and_stamped)
{
    enum { COUNT = 50000 };
    static struct {
        int64_t stamp, gap, samples;
        double values[COUNT];
    } files[3];
    struct run runs[3];
    for (int change = 0; change < 6; change++) {
        for (size_t i = 0; i < COUNT_OF(files); i++) {
            files[i].stamp = change == 1 ? 1000 * (int64_t)i : 0;
            files[i].samples = 200000000;
            for (size_t k = 0; k < COUNT; k++)
                files[i].values[k] = sin((double)k) * (i == 2 && change < 2 ? 1 + 1e-13 : 1);
            runs[i] = (struct run){&files[i], sizeof files[i], "field.bin"};
        }
        files[2].samples /= change == 2 ? 4 : 1;
        files[2].values[COUNT / 7] += change == 3;
        files[2].values[1] *= change == 4 ? 1.001 : 1;
        runs[2].size -= change == 5 ? sizeof(double) : 0;
        assert_int_equal(judged(runs[0], runs[1], runs[2]), change < 2 ? SAME : DIFFERS);
    }
}

TEST(files_go_by_their_names_without_digits)
{
    struct run first = {RESULT, strlen(RESULT), "run-4711.log"}, trial = first;
    trial.name = "run-50000.log";
    assert_int_equal(judged(first, first, trial), SAME);
    trial.name = "other.log";
    assert_int_equal(judged(first, first, trial), DIFFERS);
    assert_int_equal(judged(first, trial, trial), UNKNOWN);
}

TEST(any_output_gives_a_small_record_and_equals_itself)
{
    enum { SIZE = 1 << 20 };
    static const char *const alphabets[] = {"abcdefgh 12\n", "0123456789.e-+, ", "1:/-hms. T\n%",
                                            "abc", "time per s rank 0.5\n"};
    char *text = xcalloc(SIZE, 1);
    struct random random = {3};
    for (size_t i = 0; i <= COUNT_OF(alphabets); i++) {
        for (size_t k = 0; k < SIZE; k++)
            text[k] = (char)(i < COUNT_OF(alphabets)
                                 ? alphabets[i][random_below(&random, strlen(alphabets[i]))]
                                 : (int)random_below(&random, 256));
        struct outputs outputs;
        struct arena arena = {0};
        assert_in_range(record((struct run){text, SIZE, NULL}, 8, &outputs), 1, 4 << 20);
        struct output_match match = output_match(
            &(struct output_baselines){{&outputs, &outputs}, 2, NULL}, &outputs, false, &arena);
        assert_null(match.difference);
        VEC_FREE(match.streams);
        outputs_free(&outputs);
        arena_free(&arena);
    }
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_judged_by_its_results),
        cmocka_unit_test(tables_may_be_rounded_and_reordered_but_not_changed),
        cmocka_unit_test(rounding_may_grow_but_not_without_bound),
        cmocka_unit_test(binary_files_may_be_rounded_and_stamped),
        cmocka_unit_test(files_go_by_their_names_without_digits),
        cmocka_unit_test(any_output_gives_a_small_record_and_equals_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
