/* What the system tests' programs share, with or without MPI. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)

enum { CHECK_FAILED = 99 };

static inline void check(int holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: check failed: %s\n", file, line, condition);
    _Exit(CHECK_FAILED);
}

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Uses this much CPU time. A macro, so that the samples fall in the function that calls it. */
#define COMPUTE(seconds)                                                                           \
    do {                                                                                           \
        double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + (seconds);                            \
        while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < until)                                        \
            for (volatile int turn = 0; turn < 50000; turn++) {                                    \
            }                                                                                      \
    } while (0)

/* The most memory that this process has held, in KiB. */
static inline long peak_memory(void)
{
    static const char field[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status != NULL);
    long peak = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, field, strlen(field)) == 0)
            peak = strtol(line + strlen(field), NULL, 10);
    fclose(status);
    return peak;
}

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(function)                                                                         \
    {                                                                                              \
#function, function                                                                        \
    }

/* The scenario that the first argument names. */
static inline const struct scenario *chosen(const struct scenario *all, int count, char **argv)
{
    for (int i = 0; argv[1] && i < count; i++)
        if (strcmp(argv[1], all[i].name) == 0)
            return &all[i];
    fprintf(stderr, "%s: name a scenario\n", argv[0]);
    _Exit(CHECK_FAILED);
}
