#include "agents/node/timebase.h"

#include "asl_support.h"
#include "base_near.h"

/* The engine's clock is ahead by `offset` at our time 0, and gains `drift` in a second. */
struct engine_clock {
    double offset, drift;
};

static double offset_at(struct engine_clock clock, double time)
{
    return clock.offset + clock.drift * time;
}

static void ping(struct timebase *timebase, struct engine_clock clock, double sent, double there,
                 double back)
{
    double arrived = sent + there;
    timebase_align(timebase, sent, arrived + offset_at(clock, arrived), arrived + back);
}

static void assert_aligned(const struct timebase *timebase, struct engine_clock clock, double time)
{
    assert_near(timebase->offset, offset_at(clock, time), timebase_error(timebase, time));
}

/* From 10 us to 10 ms. */
static double random_delay(void)
{
    return 1e-5 * pow(10, (double)random_below(3000) / 1000);
}

TEST(the_error_is_infinite_before_a_round_trip)
{
    assert_true(isinf(timebase_error(&(struct timebase){0}, 1)));
}

TEST(the_offset_is_within_its_error)
{
    static const struct engine_clock clocks[] = {{0, 0}, {86400, 15e-6}, {-500, -15e-6}};
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        struct timebase timebase = {0};
        for (int second = 1; second < 500; second++) {
            double there = random_delay(), back = random_delay(), end = second + there + back;
            ping(&timebase, clocks[i], second, there, back);
            assert_true(timebase_error(&timebase, end) <= (there + back) / 2 + 1e-9);
            assert_aligned(&timebase, clocks[i], end + 0.5);
            assert_aligned(&timebase, clocks[i], end + 1000);
            assert_aligned(&timebase, clocks[i], 0);
        }
    }
}

TEST(a_slow_round_trip_does_not_spoil_a_quick_one)
{
    struct timebase timebase = {0};
    struct engine_clock clock = {7, 0};
    ping(&timebase, clock, 1, 1e-5, 1e-5);
    ping(&timebase, clock, 2, 0.05, 1e-5);
    assert_true(timebase_error(&timebase, 2.1) < 1e-4);
    assert_aligned(&timebase, clock, 2.1);
}

TEST(a_clock_that_steps_is_followed_even_by_a_slow_round_trip)
{
    static const double steps[] = {0.01, -0.01, 3600, -3600};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        struct timebase timebase = {0};
        struct engine_clock stepped = {7 + steps[i], 0};
        ping(&timebase, (struct engine_clock){7, 0}, 1, 1e-5, 1e-5);
        ping(&timebase, stepped, 2, 1e-3, 2e-3);
        assert_true(timebase_error(&timebase, 2.1) < 2e-3);
        assert_aligned(&timebase, stepped, 2.1);
    }
}

TEST(ticks_convert_on_both_sides_of_the_anchor)
{
    static const struct anchor moments[] = {
        {8000000000, 100}, {2000000000, 97}, {8000000002, 100 + 1e-9}, {7208000000000, 3700}};
    struct timebase timebase = {.latest = moments[0], .tick = 0.5e-9};
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        assert_near(timebase_time(&timebase, moments[i].ticks), moments[i].time, 1e-10);
        assert_int_equal(timebase_ticks(&timebase, moments[i].time), moments[i].ticks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_error_is_infinite_before_a_round_trip),
        CASE(the_offset_is_within_its_error),
        CASE(a_slow_round_trip_does_not_spoil_a_quick_one),
        CASE(a_clock_that_steps_is_followed_even_by_a_slow_round_trip),
        CASE(ticks_convert_on_both_sides_of_the_anchor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
