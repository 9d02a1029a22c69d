// Each step ends in MPI_Allreduce. The style says what makes a rank late for it.
#include "planted.h"

#include <sys/wait.h>
#include <unistd.h>

NOINLINE static void smooth(double seconds)
{
    COMPUTE_FOR(seconds);
}

NOINLINE static void refine(double seconds)
{
    COMPUTE_FOR(seconds); // @refine
    result = 0;           // or the compiler merges this function with the one above
}

// Even on the late rank, the innocent function is twice as hot as the cause.
static void hotter_elsewhere(int step __attribute__((unused)))
{
    smooth(0.0123);
    if (burdened(0))
        refine(0.006 * (0.4 + 0.6 * strength));
}

static void take_turns(int step)
{
    smooth(USUAL);
    if (burdened(step % ranks))
        refine(EXTRA);
}

static void last_third(int step)
{
    double extra = step < STEPS * 2 / 3 ? 0 : 0.021 * (0.4 + 0.6 * strength);
    smooth(0.021 - extra);
    if (burdened(1))
        refine(extra);
}

static void fine_grained(int step __attribute__((unused)))
{
    smooth(50e-6 - 40e-6 * strength);
    if (burdened(0))
        refine(40e-6 * strength);
}

NOINLINE static double integrate(double seconds)
{
    COMPUTE_FOR(seconds);
    return result;
}

NOINLINE static void update_fluid(void)
{
    result = integrate(0.0093) / 2;
}

NOINLINE static void update_chemistry(void)
{
    result = integrate(0.008 * (0.3 + 0.7 * strength)) / 3; // @helper
}

// Both functions do all their work in the same helper.
static void shared_helper(int step __attribute__((unused)))
{
    update_fluid();
    if (burdened(1))
        update_chemistry();
}

NOINLINE static void spin_on_wtime(void)
{
    double end = MPI_Wtime() + EXTRA;
    while (MPI_Wtime() < end) // @wtime
        continue;
}

NOINLINE static void spin_on_clock(void)
{
    struct timespec start, now;
    long length = (long)(EXTRA * 1e9);
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now); // @clock
    while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < length);
}

NOINLINE static void back_off(void)
{
    SLEEP_FOR(EXTRA); // @sleep
}

static int feed = -1;

// Starts a child that writes a byte to `feed` for each step, slowly.
static void open_feed(void)
{
    int ends[2];
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
        err(1, "cannot start the feed");
    if (child == 0) {
        for (int step = 0; step < STEPS && write(ends[1], "", 1) == 1; step++)
            SLEEP_FOR(USUAL + EXTRA);
        _exit(0);
    }
    close(ends[1]);
    feed = ends[0];
}

NOINLINE static void read_feed(void)
{
    char byte;
    if (read(feed, &byte, 1) != 1) // @pipe
        err(1, "cannot read the feed");
}

// A style has either a whole step, or something that rank 0 does on top of the usual.
static const struct delay {
    const char *style;
    int steps;
    void (*step)(int);
    void (*extra)(void);
} delays[] = {
    {"hotter-elsewhere", STEPS, hotter_elsewhere, NULL},
    {"turns", STEPS, take_turns, NULL},
    {"last-third", STEPS, last_third, NULL},
    {"fine-grained", 16000, fine_grained, NULL},
    {"helper", STEPS, shared_helper, NULL},
    {"wtime", STEPS, NULL, spin_on_wtime},
    {"clock", STEPS, NULL, spin_on_clock},
    {"sleep", STEPS, NULL, back_off},
    {"pipe", STEPS, NULL, read_feed},
    {NULL, 0, NULL, NULL},
};

NOINLINE static void converge(void)
{
    double residual = result;
    watch_enter();
    MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD); // @wait
    watch_leave("all @wait", 0);
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    const struct delay *delay = delays;
    while (!style_is(delay->style))
        if (!(++delay)->style)
            errx(2, "no style '%s'", style);
    if (style_is("pipe") && burdened(0))
        open_feed();
    for (int step = 0; step < delay->steps; step++) {
        if (delay->step) {
            delay->step(step);
        } else {
            smooth(USUAL);
            if (burdened(0))
                delay->extra();
        }
        converge();
    }
    if (feed >= 0)
        wait(NULL);
    return finish();
}
