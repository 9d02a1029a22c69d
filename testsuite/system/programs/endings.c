/* Rank 1 waits for rank 0's work, and then rank 0 ends the job in some irregular way. */
#include "tally.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

__attribute__((noinline)) static void heavy_work(void)
{
    COMPUTE(0.02);
}

static void no_finalize(void)
{
    exit(0);
}

static void aborts(void)
{
    MPI_Abort(WORLD, 7);
}

static void crashes(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    raise(SIGSEGV);
}

static void killed(void)
{
    raise(SIGKILL);
}

static void hangs(void)
{
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    static const struct scenario all[] = {SCENARIO(no_finalize), SCENARIO(aborts),
                                          SCENARIO(crashes), SCENARIO(killed), SCENARIO(hangs)};
    CHECK(argc == 2);
    begin(MPI_THREAD_SINGLE);
    for (int i = 0; i < 25; i++) {
        if (rank == 0)
            heavy_work();
        pass_round(WORLD, 0);
    }
    print_tally();
    if (rank == 0)
        chosen(all, LENGTH(all), argv)->run();
    for (;;)
        pause();
}
