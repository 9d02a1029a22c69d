#include "stopwatch.h"

#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CAPACITY = 1 << 20 };

// RECORD in stopwatch.py has the same layout.
struct record {
    char words[28];
    int32_t peer;
    int64_t bytes, enter, leave;
};

static struct record records[CAPACITY];
static size_t count;
static int own_rank;
static clockid_t wall_clock = CLOCK_MONOTONIC;
static int64_t entered;

static int64_t nanoseconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void add(const char *words, int peer, int64_t enter, int64_t leave)
{
    size_t length = strlen(words);
    if (count == CAPACITY || length >= sizeof records->words)
        errx(1, "the stopwatch has no room for '%s'", words);
    struct record *record = &records[count++];
    memcpy(record->words, words, length + 1);
    record->peer = peer;
    record->enter = enter;
    record->leave = leave;
}

static void write_records(void)
{
    char name[32];
    snprintf(name, sizeof name, "stopwatch.%d", own_rank);
    FILE *file = fopen(name, "wb");
    if (!file || fwrite(records, sizeof *records, count, file) != count || fclose(file) != 0) {
        warn("%s", name);
        _Exit(1);
    }
}

void watch_open(int rank)
{
    own_rank = rank;
    if (getenv("STOPWATCH_REALTIME"))
        wall_clock = CLOCK_REALTIME;
    atexit(write_records);
    int64_t now = nanoseconds(wall_clock);
    add("open", 0, now, now);
}

void watch_enter(void)
{
    entered = nanoseconds(wall_clock);
}

void watch_leave(const char *words, int peer)
{
    add(words, peer, entered, nanoseconds(wall_clock));
}

void watch_also(const char *words, int peer)
{
    add(words, peer, entered, records[count - 1].leave);
}

void watch_bytes(long bytes)
{
    records[count - 1].bytes = bytes;
}

void watch_cpu_enter(void)
{
    entered = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
}

void watch_cpu_leave(const char *words)
{
    add(words, 0, entered, nanoseconds(CLOCK_THREAD_CPUTIME_ID));
}

double watch_now(void)
{
    return (double)nanoseconds(CLOCK_MONOTONIC) * 1e-9;
}
