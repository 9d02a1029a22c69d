// Two threads with the problem that the style names. threads.f90 is the same in Fortran.
#include "alone.h"

#include <math.h>
#include <omp.h>

enum { CELLS = 64 };
#ifdef __clang__ // its runtime takes several times as long for a chunk
enum { POINTS = 30000 };
#else
enum { POINTS = 150000 };
#endif

static double ends[2];
static int chunk;

static void arrive(void)
{
    ends[omp_get_thread_num()] = watch_now();
}

static void claim_imbalance(const char *marker)
{
    watch_claim("ThreadImbalance", marker, fabs(ends[0] - ends[1]));
}

NOINLINE static void relax(double seconds)
{
    COMPUTE_FOR(seconds);
}

NOINLINE static void refine(void)
{
    COMPUTE_FOR(EXTRA); // @cause
}

NOINLINE static void work_evenly(double seconds)
{
#pragma omp parallel num_threads(2)
    {
        relax(seconds);
        arrive();
    }
    claim_imbalance("even");
}

NOINLINE static void sweep(void)
{
#pragma omp parallel for schedule(static) num_threads(2) // @sweep
    for (int block = 0; block < 2; block++) {
        relax(USUAL);
        if (block == 1 || !planted)
            refine();
        arrive();
    }
    claim_imbalance("sweep");
}

NOINLINE static void two_phases(void)
{
    double arrivals[2];
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0 || !planted)
            refine();
        arrivals[omp_get_thread_num()] = watch_now();
#pragma omp barrier // @barrier
        relax(USUAL);
        arrive();
    }
    watch_claim("ThreadImbalance", "barrier", fabs(arrivals[0] - arrivals[1]));
    claim_imbalance("even");
}

// The thread that gets in first has other work while the second is inside, so both end together.
NOINLINE static void gather(void)
{
    int entered = 0;
#pragma omp parallel num_threads(2)
    {
        bool first;
        double start = watch_now();
#pragma omp critical // @critical
        {
            watch_claim("LockContention", "critical", watch_now() - start);
            first = !entered++;
            if (planted)
                refine();
        }
        relax(USUAL / 2 + (first || !planted ? EXTRA : 0));
        arrive();
    }
    claim_imbalance("even");
}

NOINLINE static void insert(void)
{
    int entered = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    {
        double start = watch_now();
        omp_set_lock(&lock); // @lock
        watch_claim("LockContention", "lock", watch_now() - start);
        bool first = !entered++;
        if (planted)
            refine();
        omp_unset_lock(&lock);
        relax(USUAL / 2 + (first || !planted ? EXTRA : 0));
        arrive();
    }
    claim_imbalance("even");
    omp_destroy_lock(&lock);
}

NOINLINE static void renumber(void)
{
    double start = watch_now();
    COMPUTE_FOR(EXTRA); // @serial
    watch_claim("SerialSection", "serial", watch_now() - start);
}

static void partly_serial(void)
{
    work_evenly(planted ? USUAL : USUAL + EXTRA / 2);
    if (planted)
        renumber();
}

static double smoothed(double x)
{
    for (int i = 0; i < 8; i++)
        x = x * 0.999 + 1;
    return x;
}

NOINLINE static void smooth(void)
{
    static _Alignas(64) double cells[CELLS];
    int sweeps = (int)(8000 * strength), regions = planted ? sweeps : 1;
    double start = watch_now();
    for (int region = 0; region < regions; region++) {
#pragma omp parallel num_threads(2) // @regions
        {
            for (int sweep = 0; sweep < sweeps / regions; sweep++)
                for (int i = omp_get_thread_num() * CELLS / 2, end = i + CELLS / 2; i < end; i++)
                    cells[i] = smoothed(cells[i]);
            if (!planted)
                arrive();
        }
    }
    if (!planted)
        claim_imbalance("regions");
    watch_claim("TinyParallelRegions", "regions", 2 * (watch_now() - start));
    work_evenly(planted ? USUAL : 0.01);
}

NOINLINE static void integrate(void)
{
    int points = (int)(POINTS * strength);
    chunk = planted ? 1 : 1000;
    double start = watch_now(), sum = 0;
#pragma omp parallel reduction(+ : sum) num_threads(2)
    {
#pragma omp for schedule(dynamic, chunk) nowait // @chunks
        for (int i = 0; i < points; i++)        // @chunks
            sum += smoothed(i);                 // @chunks
        arrive();
    }
    claim_imbalance("chunks");
    result = sum;
    watch_claim("TinyChunks", "chunks", 2 * (watch_now() - start));
    work_evenly(planted ? USUAL : 0.01);
}

NOINLINE static void spawn(void)
{
    int items = (int)(20000 * strength), batch = planted ? 1 : 500;
    static double busy[2]; // in the twin, whose threads wait for each other's tasks
    busy[0] = busy[1] = 0;
    double start = watch_now();
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int first = 0; first < items; first += batch) {
#pragma omp task firstprivate(first) // @tasks
        {
            double begun = planted ? 0 : watch_now();
            for (int i = first; i < first + batch; i++)
                result = smoothed(result);
            if (!planted)
                busy[omp_get_thread_num()] += watch_now() - begun;
        }
    }
    if (!planted)
        watch_claim("ThreadImbalance", "tasks", 2 * (watch_now() - start) - busy[0] - busy[1]);
    watch_claim("TinyTasks", "tasks", 2 * (watch_now() - start));
    work_evenly(planted ? USUAL : 0.01);
}

int main(int argc, char **argv)
{
    static const struct problem {
        const char *style;
        void (*step)(void);
    } problems[] = {{"loop", sweep},       {"barrier", two_phases},   {"critical", gather},
                    {"lock", insert},      {"serial", partly_serial}, {"regions", smooth},
                    {"chunks", integrate}, {"tasks", spawn},          {NULL, NULL}};
    begin_alone(argc, argv);
    const struct problem *problem = problems;
    while (!style_is(problem->style))
        if (!(++problem)->style)
            errx(2, "no style '%s'", style);
    for (int step = 0; step < STEPS; step++)
        problem->step();
    return say_done();
}
