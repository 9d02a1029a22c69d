#include "stopwatch.h"

#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CAPACITY = 1 << 20, CLAIMS = 32 };

// RECORD in stopwatch.py has the same layout.
struct record {
    char words[28];
    int32_t peer;
    int64_t bytes, enter, leave;
};

static struct record records[CAPACITY];
static size_t count;
static struct claim {
    char names[64];
    double seconds;
} claims[CLAIMS];
static int claims_locked;
static int own_rank;
static clockid_t wall_clock = CLOCK_MONOTONIC;
static int64_t entered;

static int64_t nanoseconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

// How long this thread has waited for a CPU.
static int64_t time_queued(void)
{
    char text[96] = "", *queued;
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    if (!file || !fgets(text, sizeof text, file) || fclose(file) != 0 ||
        !(queued = strchr(text, ' ')))
        err(1, "cannot read the scheduler's statistics");
    return strtoll(queued, NULL, 10);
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

static void write_claims(void)
{
    watch_claim("Queued", "main-thread", (double)time_queued() * 1e-9);
    char name[32];
    snprintf(name, sizeof name, "claims.%d", own_rank);
    FILE *file = fopen(name, "w");
    for (size_t i = 0; file && i < CLAIMS && claims[i].names[0]; i++)
        fprintf(file, "%s %.0f\n", claims[i].names, claims[i].seconds * 1e9);
    if (!file || fclose(file) != 0) {
        warn("%s", name);
        _Exit(1);
    }
}

void watch_claim(const char *property, const char *marker, double seconds)
{
    char names[sizeof claims->names];
    snprintf(names, sizeof names, "%s %s", property, marker);
    while (__atomic_exchange_n(&claims_locked, 1, __ATOMIC_ACQUIRE))
        continue;
    size_t i = 0;
    while (i < CLAIMS && claims[i].names[0] && strcmp(claims[i].names, names) != 0)
        i++;
    if (i == CLAIMS)
        errx(1, "the stopwatch has no room for '%s'", names);
    memcpy(claims[i].names, names, sizeof names);
    claims[i].seconds += seconds;
    __atomic_store_n(&claims_locked, 0, __ATOMIC_RELEASE);
}

double watch_strength(void)
{
    const char *text = getenv("PLANTED_STRENGTH");
    return text ? strtod(text, NULL) : 1;
}

void watch_open(int rank)
{
    own_rank = rank;
    if (getenv("STOPWATCH_REALTIME"))
        wall_clock = CLOCK_REALTIME;
    atexit(write_records);
    atexit(write_claims);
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

// Unlike the thread's CPU clock, this runs on while a hypervisor has taken the CPU away, as core
// time does.
static int64_t time_unqueued(void)
{
    int64_t queued = time_queued();
    return nanoseconds(CLOCK_MONOTONIC) - queued;
}

void watch_cpu_enter(void)
{
    entered = time_unqueued();
}

void watch_cpu_leave(const char *words)
{
    add(words, 0, entered, time_unqueued());
}

double watch_now(void)
{
    return (double)nanoseconds(CLOCK_MONOTONIC) * 1e-9;
}
