/* Work for counters: counted faults|threads|steady. It prints its own account. */
#include "testsuite/system/programs/common.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096, PAGES = 2500, ROUNDS = 40 };

__attribute__((noinline)) static void touch_pages(void)
{
    char *pages = mmap(NULL, (size_t)PAGES * PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, (size_t)PAGES * PAGE, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        ((volatile char *)pages)[i * PAGE] = 1; // @touch
    munmap(pages, (size_t)PAGES * PAGE);
}

static void faults(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        touch_pages();
        COMPUTE(0.005);
    }
    printf("faults %d\n", ROUNDS * PAGES);
}

/* The simulated counters count this clock. Unlike CPU time, it runs on while a hypervisor has taken
 * the CPU away. */
static int open_task_clock(int with_new_threads)
{
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .inherit = with_new_threads,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int clock = (int)syscall(SYS_perf_event_open, &event, 0L, -1L, -1L, 0L);
    CHECK(clock >= 0);
    return clock;
}

static double seconds_of(int clock)
{
    unsigned long long nanoseconds = 0;
    CHECK(read(clock, &nanoseconds, sizeof nanoseconds) == sizeof nanoseconds);
    return 1e-9 * (double)nanoseconds;
}

__attribute__((noinline)) static double kernel(void)
{
    static _Thread_local int clock;
    clock = clock ? clock : open_task_clock(0);
    double start = seconds_of(clock);
    COMPUTE(0.03);
    return seconds_of(clock) - start;
}

static void threads(void)
{
    int clock = open_task_clock(1);
    double in_kernel = 0;
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel num_threads(2) reduction(+ : in_kernel) // @region
        in_kernel += kernel();
    }
    printf("cpu %.3f kernel %.3f\n", seconds_of(clock), in_kernel);
}

/* The same instructions and branches in every run. */
static void steady(void)
{
    for (volatile long turn = 0; turn < 1000000000; turn++) {
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct scenario all[] = {SCENARIO(faults), SCENARIO(threads), SCENARIO(steady)};
    chosen(all, LENGTH(all), argv)->run();
    return 0;
}
