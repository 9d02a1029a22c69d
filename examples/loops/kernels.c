/* Slow loops, each with the fix that Sounder advises:
 *   cc -O2 -g -fopenmp-simd -pthread kernels.c -o kernels
 *   sounder search --strategy loops -- ./kernels divides
 *   ./kernels divides_fixed
 * It repeats the kernel for a second, or for so many as a second argument says. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KERNEL __attribute__((noinline)) static

enum {
    SMALL = 1024,
    LARGE = 6 << 20,
    BLOCK = 512,
    ROWS = 2000,
    PITCH = 512,
    TALL = 256,
    PASSES = 8,
    RECORD = 8,
    RECORDS = 1 << 18,
    SWEEPS = 16
};

static double x[SMALL], y[SMALL], *big, *other;
static double table[ROWS][ROWS], tight[TALL][PITCH], padded[TALL][PITCH + 8];
static int values[1 << 20];
static volatile double divisor = 3, result;

KERNEL void scale(double *restrict to, const double *restrict from, int count)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        to[i] = 0.5 * to[i] + from[i]; // @MemoryBound
}

static void stream(void)
{
    for (int pass = 0; pass < PASSES; pass++)
        scale(big, other, LARGE);
}

static void stream_fixed(void)
{
    for (int start = 0; start < LARGE; start += BLOCK)
        for (int pass = 0; pass < PASSES; pass++)
            scale(big + start, other + start, BLOCK);
}

KERNEL void divides(void)
{
    double by = divisor;
    for (int i = 0; i < SMALL; i++)
        y[i] = (x[i] / by + 1) / by / by; // @DivideBound
}

KERNEL void divides_fixed(void)
{
    double inverse = 1 / divisor;
    for (int i = 0; i < SMALL; i++)
        y[i] = (x[i] * inverse + 1) * inverse * inverse;
}

KERNEL void sum(void)
{
    double all = 0;
    for (int i = 0; i < SMALL; i++)
        all += x[i]; // @DependencyBound
    result = all;
}

KERNEL void sum_fixed(void)
{
    enum { PARTS = 32 };
    double parts[PARTS] = {0};
    for (int i = 0; i < SMALL; i += PARTS) {
#pragma GCC unroll 32
        for (int k = 0; k < PARTS; k++)
            parts[k] += x[i + k];
    }
#pragma GCC unroll 32
    for (int k = PARTS - 1; k > 0; k--)
        parts[(k - 1) / 2] += parts[k];
    result = parts[0];
}

KERNEL void columns(void)
{
    for (int column = 0; column < ROWS; column++)
        for (int row = 0; row < ROWS; row++) {
            table[row][column] += 1; // @StridedAccess
            __asm__ volatile("");    /* else a compiler may apply the fix itself */
        }
}

KERNEL void columns_fixed(void)
{
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < ROWS; column++)
            table[row][column] += 1;
}

KERNEL void pitch(void)
{
    for (int column = 0; column < PITCH; column++)
        for (int row = 0; row < TALL; row++) {
            tight[row][column] += 1; // @ConflictMisses
            __asm__ volatile("");
        }
}

KERNEL void pitch_fixed(void)
{
    for (int column = 0; column < PITCH; column++)
        for (int row = 0; row < TALL; row++) {
            padded[row][column] += 1;
            __asm__ volatile("");
        }
}

/* Visits each record once a pass, in an order that no prefetcher foresees. Their count is a power
 * of two. */
KERNEL void sweep(long first, long count)
{
    double *restrict part = big + first * RECORD;
    for (int pass = 0; pass < SWEEPS; pass++)
        for (long i = 0, at = 0; i < count; at = (at + ++i) & (count - 1))
            part[at * RECORD] += 1; // @CapacityMisses
}

static void sweeps(void)
{
    sweep(0, RECORDS);
}

static void sweeps_fixed(void)
{
    for (long start = 0; start < RECORDS; start += BLOCK / 2)
        sweep(start, BLOCK / 2);
}

KERNEL void branches(void)
{
    long all = 0;
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        if (values[i] >= 128) { // @BranchMisprediction
            all += values[i];
            __asm__ volatile("");
        }
    result = (double)all;
}

KERNEL void branches_fixed(void)
{
    long all = 0;
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        all += values[i] & -(values[i] >= 128);
    result = (double)all;
}

/* The factor might be one of the elements that the loop writes. */
void aliased(double *to, const double *from, const double *factor, const int *places, int count);
__attribute__((noinline)) void aliased(double *to, const double *from, const double *factor,
                                       const int *places, int count)
{
    for (int i = 0; i < count; i++) // @NotVectorised
        to[i] = from[i] * *factor + from[i + *places];
}

static void scalars(void)
{
    static int shift;
    aliased(y, x, x, &shift, SMALL);
}

static void scalars_fixed(void)
{
    scale(y, x, SMALL);
}

static _Alignas(128) long counters[32];

KERNEL void *count(void *counter)
{
    for (int i = 0; i < 2000000; i++)
        __atomic_fetch_add((long *)counter, 1, __ATOMIC_RELAXED); // @FalseSharing
    return NULL;
}

/* The scheduler may leave so short a thread on its parent's CPU, where the two would take turns. */
static void count_apart(int distance)
{
    cpu_set_t elsewhere;
    pthread_attr_t attributes;
    pthread_t thread;
    sched_getaffinity(0, sizeof elsewhere, &elsewhere);
    CPU_CLR((size_t)sched_getcpu(), &elsewhere);
    pthread_attr_init(&attributes);
    if (CPU_COUNT(&elsewhere))
        pthread_attr_setaffinity_np(&attributes, sizeof elsewhere, &elsewhere);
    pthread_create(&thread, &attributes, count, &counters[distance]);
    pthread_attr_destroy(&attributes);
    count(counters);
    pthread_join(thread, NULL);
}

static void sharing(void)
{
    count_apart(1);
}

static void sharing_fixed(void)
{
    count_apart(16);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void fill(void)
{
    big = calloc(LARGE, sizeof *big);
    other = malloc(LARGE * sizeof *other);
    if (!big || !other)
        exit(1);
    memset(other, 0x3f, LARGE * sizeof *other);
    for (int i = 0; i < SMALL; i++)
        x[i] = 1 + 0.37 * i;
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        values[i] = (int)(random() % 256);
}

#define PAIR(name)                                                                                 \
    {#name, name},                                                                                 \
    {                                                                                              \
#name "_fixed", name##_fixed                                                               \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kernels[] = {PAIR(stream), PAIR(divides),  PAIR(sum),     PAIR(columns), PAIR(pitch),
                   PAIR(sweeps), PAIR(branches), PAIR(scalars), PAIR(sharing)};
    for (size_t k = 0; argc > 1 && k < sizeof kernels / sizeof *kernels; k++) {
        if (strcmp(argv[1], kernels[k].name) != 0)
            continue;
        fill();
        double seconds = argc > 2 ? strtod(argv[2], NULL) : 1, start = now();
        long repeats = 0;
        for (; now() < start + seconds; repeats += 1 + repeats / 64)
            for (long i = 0; i <= repeats / 64; i++)
                kernels[k].run();
        printf("%g seconds each, %g\n", (now() - start) / (double)repeats,
               y[1] + table[1][1] + tight[1][1] + padded[1][1]);
        return 0;
    }
    fputs("name a kernel, such as divides or divides_fixed\n", stderr);
    return 2;
}
