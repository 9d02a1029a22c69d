/* Kernels of many shapes for the lab: loops KERNEL REPEATS [N], where REPEATS may also be CPU time,
 * such as 0.5s. It prints a digest of all its data, and the kernel's CPU time on standard error. */
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define KERNEL __attribute__((noinline)) static

enum { SIZE = 1 << 20, SMALL = 4096 };

static double *a, *b, *c;
static int *numbers, side = 500;
static _Thread_local double own[SMALL];

KERNEL void multiply(void)
{
    long n = side;
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++) {
            double sum = 0;
            for (long k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j]; // @multiply
            c[i * n + j] = sum;
        }
}

KERNEL void triad(void)
{
#pragma omp parallel for
    for (int i = 0; i < SIZE; i++)
        c[i] = 0.5 * c[i] + a[i] * b[i];
}

KERNEL void stencil(void)
{
    enum { ROW = 1000 };
    for (int i = ROW; i < SIZE - ROW; i++)
        c[i] = 0.25 * (a[i - 1] + a[i + 1] + a[i - ROW] + a[i + ROW]);
}

KERNEL void transpose(void)
{
    enum { ROW = 1000 };
    for (int i = 0; i < ROW; i++)
        for (int j = 0; j < ROW; j++)
            c[j * ROW + i] = a[i * ROW + j];
}

KERNEL void gather(void)
{
    double *restrict to = c;
    const double *restrict from = a;
    for (int i = 0; i < SIZE; i++)
        to[i] = from[numbers[i]];
}

KERNEL void chase(void)
{
    int at = 0;
    for (int i = 0; i < SIZE / 4; i++)
        at = numbers[at];
    c[0] += at;
}

KERNEL void histogram(void)
{
    for (int i = 0; i < SIZE; i++)
        c[numbers[i] % 64] += 1;
}

KERNEL void roots(void)
{
    for (int pass = 0; pass < 256; pass++)
        for (int i = 0; i < SMALL; i++)
            own[i] = sqrt(a[i] + own[i]);
    c[0] = own[1];
}

KERNEL void remainders(void)
{
    long sum = 0;
    for (int i = 0; i < SIZE; i++)
        sum += 1000000007L / (numbers[i] + 1);
    c[0] += (double)sum;
}

/* What it stores steers its next pass. */
KERNEL void bubble(void)
{
    for (int i = 1; i < SIZE; i++)
        if (numbers[i - 1] > numbers[i]) {
            int larger = numbers[i - 1];
            numbers[i - 1] = numbers[i];
            numbers[i] = larger;
        }
}

KERNEL void sines(void)
{
    for (int i = 0; i < SIZE / 4; i++)
        c[i] = sin(a[i]) + (double)strlen((const char *)&numbers[i]);
}

/* Forcing its branch faults. */
KERNEL void guarded(void)
{
    static const double *pointers[SIZE / 4];
    for (int i = 0; !c[1] && i < SIZE / 4; i++)
        pointers[i] = numbers[i] & 1024 ? &a[i] : NULL;
    for (int i = 0; i < SIZE / 4; i++)
        if (pointers[i])
            c[1] += *pointers[i] * numbers[(long)*pointers[i]] > 0 ? 1 : 2;
}

KERNEL void over_128(void)
{
    long sum = 0;
    for (int i = 0; i < SIZE; i++)
        if (numbers[i] >= SIZE / 2) // @if
            sum += numbers[i];
    c[0] += (double)sum;
}

/* With a file, or under MPI, the results lie in shared memory. */
static double *results(void)
{
    size_t size = SIZE * sizeof(double);
    void *memory = NULL;
#ifdef WITH_MPI
    MPI_Win window;
    MPI_Init(NULL, NULL);
    MPI_Win_allocate_shared((MPI_Aint)size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    return memset(memory, 0, size);
#else
    FILE *file = getenv("MAPPED") ? fopen(getenv("MAPPED"), "w+") : NULL;
    if (file && ftruncate(fileno(file), (off_t)size) == 0)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
    if (file)
        fclose(file);
    return memory ? memory : calloc(1, size);
#endif
}

static void fill(void)
{
    a = malloc(SIZE * sizeof *a);
    b = malloc(SIZE * sizeof *b); // @b
    c = results();
    numbers = malloc(SIZE * sizeof *numbers);
    if (!a || !b || !c || !numbers)
        exit(1);
    for (int i = 0; i < SIZE; i++) {
        a[i] = b[i] = 1 + i % 7;
        numbers[i] = i;
    }
    for (int i = SIZE - 1; i > 0 && !getenv("SORTED"); i--) { /* one cycle through all */
        int other = (int)(random() % i), kept = numbers[i];
        numbers[i] = numbers[other];
        numbers[other] = kept;
    }
}

static void complain(int signal)
{
    _exit(signal);
}

#define NAMED(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void repeat(void (*kernel)(void), const char *length)
{
    char *unit;
    double wanted = strtod(length, &unit), start = cpu_seconds();
    for (long done = 0; (*unit ? cpu_seconds() - start : (double)done) < wanted; done++) {
        kernel();
#ifdef WITH_MPI
        MPI_Barrier(MPI_COMM_WORLD);
#endif
    }
    fprintf(stderr, "computed %f\n", cpu_seconds() - start);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kernels[] = {NAMED(multiply),   NAMED(triad),  NAMED(stencil),   NAMED(transpose),
                   NAMED(gather),     NAMED(chase),  NAMED(histogram), NAMED(roots),
                   NAMED(remainders), NAMED(bubble), NAMED(sines),     NAMED(guarded),
                   NAMED(over_128)};
    if (getenv("OWN_SIGNAL"))
        signal(SIGURG, complain);
    fill();
    side = argc > 3 ? (int)strtol(argv[3], NULL, 10) : side;
    for (size_t k = 0; argc > 2 && k < sizeof kernels / sizeof *kernels; k++)
        if (strcmp(argv[1], kernels[k].name) == 0)
            repeat(kernels[k].run, argv[2]);
    uint64_t digest = 0;
    for (int i = 0; i < SIZE; i++) {
        uint64_t bits;
        memcpy(&bits, &c[i], sizeof bits);
        digest = digest * 31 + bits + (uint64_t)numbers[i];
    }
    printf("%lx\n", (unsigned long)digest);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
