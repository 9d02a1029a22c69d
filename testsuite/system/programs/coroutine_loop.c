/* A hot loop in a coroutine. The argument says which thread runs it, and with what alternate stack
 * for signals: main, thread, tiny or ample. */
#include "coroutine.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

enum { COUNT = 4096, TINY = 2048, AMPLE = 64 * 1024 };

static double values[COUNT];
static volatile double sum;
static unsigned char alternate[2 * AMPLE];

__attribute__((noinline)) static void divide(void)
{
    double partial = 0;
    for (int k = 1; k < 2000; k++)
        for (int i = 0; i < COUNT; i++)
            partial += 1.0 / (values[i] + k);
    sum = partial;
}

static void loop(void)
{
    while (clock() < CLOCKS_PER_SEC)
        divide();
}

static void *run(void *unused)
{
    stack_t seen;
    sigaltstack(NULL, &seen);
    printf("the alternate stack has flags %d and size %zu\n", seen.ss_flags, seen.ss_size);
    MEASURE_DEPTH(loop);
    return unused;
}

int main(int count, char **arguments)
{
    const char *scenario = arguments[count - 1];
    size_t size = strcmp(scenario, "tiny") == 0 ? TINY : strcmp(scenario, "ample") == 0 ? AMPLE : 0;
    memset(alternate, PAINT, sizeof alternate);
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    if (size)
        sigaltstack(&(stack_t){.ss_sp = alternate + AMPLE, .ss_size = size}, NULL);
    pthread_t thread;
    if (strcmp(scenario, "thread") != 0)
        run(NULL);
    else if (pthread_create(&thread, NULL, run, NULL) == 0)
        pthread_join(thread, NULL);
    printf("%g, with %zu bytes changed\n", sum,
           painted_depth(alternate, size == AMPLE ? AMPLE : sizeof alternate));
}
