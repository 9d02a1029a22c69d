#include "agents/lab/stopwatch.h"

#include "agents/lab/guard.h"
#include "base/clock.h"

#include <linux/perf_event.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

struct lap {
    const struct course *course;
    const struct assembler *copy;
    uint64_t iterations, made;
    double seconds;
    _Atomic bool running, stop;
};

void course_open_counters(struct course *course)
{
    static const uint64_t events[VARIANT_EVENTS] = {
        PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_BRANCH_MISSES};
    for (int i = 0; i < VARIANT_EVENTS; i++) {
        struct perf_event_attr event = {.type = PERF_TYPE_HARDWARE,
                                        .size = sizeof event,
                                        .config = events[i],
                                        .exclude_kernel = 1,
                                        .exclude_hv = 1};
        course->counters[i] = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    }
}

static double count_of(int counter)
{
    uint64_t count;
    return counter >= 0 && read(counter, &count, sizeof count) == sizeof count ? (double)count
                                                                               : NAN;
}

static void drive_out(const struct course *course)
{
#if defined(__x86_64__)
    unsigned leaf[4] = {0};
    bool quick =
        __get_cpuid_count(7, 0, &leaf[0], &leaf[1], &leaf[2], &leaf[3]) && leaf[1] & bit_CLFLUSHOPT;
    VEC_EACH (visit, course->burst->visits) {
        for (uint64_t line = visit->page;
             visit->iteration <= course->iterations && line < visit->page + PAGE; line += LINE) {
            if (quick)
                __asm__ volatile("clflushopt (%0)" : : "r"(line));
            else
                __asm__ volatile("clflush (%0)" : : "r"(line));
        }
    }
    __asm__ volatile("mfence");
#else
    (void)course;
#endif
}

/* The thread's own clock leaves out the time for which it was not running. */
static void run_laps(void *context)
{
    struct lap *lap = context;
    double start = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    for (uint64_t i = 0; i < lap->course->repeats; i++)
        lap->made += strand_run(lap->course->specimen->strands, lap->copy, lap->iterations);
    lap->seconds = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - start;
}

struct timing stopwatch_time(const struct course *course, const struct assembler *copy)
{
    struct lap empty = {.course = course, .copy = copy},
               full = {.course = course, .copy = copy, .iterations = course->iterations};
    struct timing timing = {0};
    strand_adopt(course->specimen->strands);
    if (course->cold)
        drive_out(course);
    enum ending ending = guard_run(run_laps, NULL, &empty, course->limit);
    for (int i = 0; i < VARIANT_EVENTS; i++)
        timing.events[i] = count_of(course->counters[i]);
    if (ending == ENDING_RETURNED)
        ending = guard_run(run_laps, NULL, &full, course->limit);
    double made = fmax((double)full.made, 1);
    for (int i = 0; i < VARIANT_EVENTS; i++)
        timing.events[i] = (count_of(course->counters[i]) - timing.events[i]) / made;
    timing.seconds = fmax(full.seconds - empty.seconds, full.seconds / 20) / made;
    timing.iterations = (double)full.made / (double)course->repeats;
    timing.failure = ending == ENDING_FAULTED     ? "it faulted"
                     : ending == ENDING_TIMED_OUT ? "it did not end in time"
                                                  : NULL;
    return timing;
}

static void run_until_stopped(void *context)
{
    enum { STRETCH = 100000 };
    struct lap *lap = context;
    const struct strand *strand = &lap->course->specimen->strands[1];
    strand_adopt(strand);
    for (lap->running = true; !lap->stop;)
        strand_run(strand, lap->copy, strand->iterations < STRETCH ? strand->iterations : STRETCH);
}

static void *accompany(void *context)
{
    struct lap *lap = context;
    guard_prepare();
    lap->made = guard_run(run_until_stopped, NULL, lap, 0) == ENDING_RETURNED;
    lap->running = true;
    return NULL;
}

struct timing stopwatch_time_beside(const struct course *course, const struct assembler *copy,
                                    const struct assembler *other)
{
    struct lap lap = {.course = course, .copy = other};
    struct timing timing = {.failure = "it needs a second CPU"};
    pthread_attr_t attributes;
    pthread_t thread;
    cpu_set_t elsewhere;
    sched_getaffinity(0, sizeof elsewhere, &elsewhere);
    CPU_CLR((size_t)sched_getcpu(), &elsewhere);
    pthread_attr_init(&attributes);
    if (CPU_COUNT(&elsewhere) &&
        pthread_attr_setaffinity_np(&attributes, sizeof elsewhere, &elsewhere) == 0 &&
        pthread_create(&thread, &attributes, accompany, &lap) == 0) {
        while (!lap.running)
            sched_yield();
        timing = stopwatch_time(course, copy);
        lap.stop = true;
        pthread_join(thread, NULL);
        timing.failure = lap.made ? timing.failure : "it faulted";
    }
    pthread_attr_destroy(&attributes);
    return timing;
}
