/* What a tool adds to a parallel region and to a write: hook_cost SECONDS.
 *
 * Blocks of calls through the symbols that a preloaded tool takes over alternate with blocks of
 * calls of the libraries' own functions. It prints the median differences in nanoseconds. */
#include "testsuite/bench/median.h"
#include "testsuite/system/programs/common.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

enum { BLOCK = 500, MOST_PAIRS = 100000 };

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);

typedef void operation(void *function);

static int file;

static void body(void *data)
{
    (void)data;
}

static void region(void *function)
{
    ((__typeof__(GOMP_parallel) *)function)(body, NULL, 2, 0);
}

static void small_write(void *function)
{
    CHECK(((__typeof__(write) *)function)(file, "12345678", 8) == 8);
}

static double nanoseconds_each(operation *operate, void *function)
{
    double start = seconds_on(CLOCK_MONOTONIC);
    for (int i = 0; i < BLOCK; i++)
        operate(function);
    return (seconds_on(CLOCK_MONOTONIC) - start) * 1e9 / BLOCK;
}

static void measure(const char *name, operation *operate, void *seen, void *unseen, double seconds)
{
    static double differences[MOST_PAIRS];
    CHECK(unseen != NULL);
    size_t pairs = 0;
    for (double end = seconds_on(CLOCK_MONOTONIC) + seconds;
         pairs < MOST_PAIRS && seconds_on(CLOCK_MONOTONIC) < end; pairs++) {
        int seen_first = (int)(pairs % 2);
        double first = nanoseconds_each(operate, seen_first ? seen : unseen);
        double second = nanoseconds_each(operate, seen_first ? unseen : seen);
        differences[pairs] = seen_first ? first - second : second - first;
    }
    printf("%s %.1f\n", name, median_of(differences, pairs));
}

static void *own_function(const char *library, const char *name)
{
    return dlsym(dlopen(library, RTLD_LAZY | RTLD_NOLOAD), name);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    double seconds = strtod(argv[1], NULL);
    file = open("/dev/null", O_WRONLY);
    measure("write", small_write, (void *)write, own_function("libc.so.6", "write"), seconds);
    measure("region", region, (void *)GOMP_parallel, own_function("libgomp.so.1", "GOMP_parallel"),
            seconds);
    return 0;
}
