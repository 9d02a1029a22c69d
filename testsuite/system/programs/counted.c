/* Work for counters: counted faults|threads|steady. It prints its own account. */
#include "testsuite/system/programs/common.h"

#include <sys/mman.h>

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

__attribute__((noinline)) static void kernel(void)
{
    COMPUTE(0.03);
}

static void threads(void)
{
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel num_threads(2) // @region
        kernel();
    }
    printf("cpu %.3f\n", seconds_on(CLOCK_PROCESS_CPUTIME_ID));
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
