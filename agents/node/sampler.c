#include "agents/node/sampler.h"

#include "agents/node/sampler_ring.h"
#include "base/clock.h"
#include "base/table.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

static const double SCAN_INTERVAL = 0.2;    /* seconds between two scans of the threads, */
static const double SCAN_PER_THREAD = 2e-3; /* or so many for each thread, if that is more */
static const double LONGEST_BLOCKED = 0.2;  /* one look says nothing about a longer time */

/* Shares of the time between two scans. A thread that runs this much is sampled. */
static const double SAMPLED_SHARE = 0.1;
/* One that wants a CPU this much works, unless it gets far less than the busiest: helpers that wake
 * often also queue on a crowded node. */
static const double WORKING_SHARE = 0.25;

struct thread {
    double ran, queued;     /* seconds on a CPU and waiting for one, in all */
    double running, wanted; /* shares since the scan before: on a CPU, and on or waiting for one */
};

struct watch {
    int tid;
    struct ring *ring;
    bool ended; /* the next drain is its last */
};

struct sampler {
    int pid;
    clockid_t cpu_clock;
    int syscall_file, stat_file; /* of the main thread; -1 until they can be opened */
    struct pace pace;
    VEC(struct watch) watches;
    struct table threads; /* by thread id, as of the last scan */
    int workers;          /* at the last scan */
    double looked, scanned, cpu_when_scanned;
    bool ended;
    struct usage usage;
    struct error problem;
};

/* The factor shares no small multiple with round times, so samples spread over a regular loop. */
static double period_for(double hertz)
{
    return 1.0618034 / fmin(fmax(hertz, 1), 1e4);
}

/* Reads a file of a thread, opening it if *descriptor is -1. Returns -1 and sets errno if not. */
static int read_thread_file(int pid, int tid, const char *name, int *descriptor, char *text,
                            size_t size)
{
    if (*descriptor < 0) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
        *descriptor = open(path, O_RDONLY | O_CLOEXEC);
    }
    ssize_t length = *descriptor < 0 ? -1 : pread(*descriptor, text, size - 1, 0);
    text[length < 0 ? 0 : length] = '\0';
    return length < 0 ? -1 : 0;
}

/* Rings */

static int start_watch(struct sampler *sampler, int tid)
{
    struct ring *ring = ring_create(tid, sampler->pace.period);
    if (!ring)
        return -1;
    VEC_PUSH(sampler->watches, (struct watch){.tid = tid, .ring = ring});
    sampler->problem.text[0] = '\0';
    return 0;
}

static bool is_watched(struct sampler *sampler, int tid)
{
    VEC_EACH (watch, sampler->watches)
        if (watch->tid == tid && !watch->ended)
            return true;
    return false;
}

/* Further threads leave a quarter of the descriptors to sockets and to other ranks' main
 * threads. */
static bool has_spare_descriptors(const struct sampler *sampler)
{
    struct rlimit limit;
    int lowest = fcntl(sampler->stat_file, F_DUPFD_CLOEXEC, 0);
    if (lowest < 0)
        return false;
    close(lowest);
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)lowest < limit.rlim_cur / 4 * 3;
}

void sampler_set_rate(struct sampler *sampler, double hertz)
{
    double period = period_for(hertz);
    if (period == sampler->pace.period)
        return;
    sampler->pace = (struct pace){.period = period, .since = clock_now()};
    VEC_EACH (watch, sampler->watches)
        ring_set_period(watch->ring, period);
}

void sampler_drain(struct sampler *sampler, sample_handler *handler, void *context)
{
    size_t kept = 0;
    VEC_EACH (watch, sampler->watches) {
        ring_drain(watch->ring, sampler->pace, &sampler->usage, handler, context);
        if (watch->ended)
            ring_destroy(watch->ring);
        else
            sampler->watches.items[kept++] = *watch;
    }
    sampler->watches.count = kept;
}

/* Threads */

static void measure_thread(int pid, int tid, struct thread *thread, double interval)
{
    char text[96], *rest;
    int descriptor = -1;
    int result = read_thread_file(pid, tid, "schedstat", &descriptor, text, sizeof text);
    if (descriptor >= 0)
        close(descriptor);
    thread->running = thread->wanted = 0;
    if (result < 0)
        return;
    double ran = 1e-9 * (double)strtoull(text, &rest, 10);
    double queued = 1e-9 * (double)strtoull(rest, NULL, 10);
    thread->running = fmax((ran - thread->ran) / interval, 0);
    thread->wanted = fmin(thread->running + fmax((queued - thread->queued) / interval, 0), 1);
    thread->ran = ran;
    thread->queued = queued;
}

/* Replaces the table of threads by those that live now. */
static int measure_threads(struct sampler *sampler, double interval)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", sampler->pid);
    DIR *folder = opendir(path);
    if (!folder)
        return -1;
    struct table living = {0};
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int tid = (int)strtol(entry->d_name, NULL, 10);
        if (tid <= 0)
            continue;
        const struct thread *before = table_get(&sampler->threads, tid);
        struct thread *thread = table_ensure(&living, tid, sizeof *thread);
        if (before)
            *thread = *before;
        measure_thread(sampler->pid, tid, thread, interval);
    }
    closedir(folder);
    table_free_values(&sampler->threads);
    sampler->threads = living;
    return 0;
}

static bool works(const struct thread *thread, double busiest)
{
    return thread->wanted >= WORKING_SHARE && thread->running >= WORKING_SHARE * busiest;
}

/* Threads that take turns are not a team: a count must last for two scans or be borne out by the
 * CPUs that were wanted. `load` is the whole process's, with threads too short to be seen. */
static void count_workers(struct sampler *sampler, double busiest, double load)
{
    int workers = 0;
    double wanted = 0;
    TABLE_EACH (const struct thread, thread, sampler->threads) {
        if (works(thread, busiest)) {
            workers++;
            wanted += thread->wanted;
        }
    }
    double team = fmax(fmin(workers, sampler->workers), ceil(fmax(wanted, load) - 0.4));
    sampler->usage.threads = (int)fmax(sampler->usage.threads, team);
    sampler->workers = workers;
}

static void watch_workers(struct sampler *sampler, double busiest)
{
    VEC_EACH (watch, sampler->watches)
        watch->ended = ring_ended(watch->ring);
    VEC_EACH (entry, sampler->threads.entries) {
        const struct thread *thread = entry->value;
        int tid = (int)entry->key;
        if ((thread->running < SAMPLED_SHARE && !works(thread, busiest)) ||
            is_watched(sampler, tid))
            continue;
        if (!has_spare_descriptors(sampler) || (start_watch(sampler, tid) < 0 && errno != ESRCH))
            return;
    }
}

static void scan_threads(struct sampler *sampler, double now)
{
    double interval = now - sampler->scanned, busiest = 0;
    if (interval < fmax(SCAN_INTERVAL, SCAN_PER_THREAD * (double)sampler->threads.entries.count) ||
        measure_threads(sampler, interval) < 0)
        return;
    TABLE_EACH (const struct thread, thread, sampler->threads)
        busiest = fmax(busiest, thread->running);
    double cpu = sampler->usage.cpu_seconds;
    count_workers(sampler, busiest, (cpu - sampler->cpu_when_scanned) / interval);
    watch_workers(sampler, busiest);
    sampler->scanned = now;
    sampler->cpu_when_scanned = cpu;
}

/* The main thread */

enum state { AWAKE, BLOCKED, ENDED };

static enum state read_state(struct sampler *sampler)
{
    enum { FIELDS_FROM_STATE_TO_THREADS = 17 };
    char text[512];
    int pid = sampler->pid;
    if (read_thread_file(pid, pid, "stat", &sampler->stat_file, text, sizeof text) < 0)
        return errno == ESRCH || errno == ENOENT ? ENDED : AWAKE;
    const char *field = strrchr(text, ')'); /* the name before it may hold any character */
    if (!field || !field[1])
        return AWAKE;
    char letter = *(field += 2);
    if (letter != 'Z' && letter != 'X')
        return letter == 'S' || letter == 'D' || letter == 'I' ? BLOCKED : AWAKE;
    for (int i = 0; field && i < FIELDS_FROM_STATE_TO_THREADS; i++)
        field = strchr(field + 1, ' ');
    return field && strtol(field, NULL, 10) > 1 ? AWAKE : ENDED;
}

/* "running", or numbers that end in the stack pointer and the program counter; empty if hidden. */
struct system_call {
    char text[256];
};

static void read_system_call(struct sampler *sampler, struct system_call *call)
{
    read_thread_file(sampler->pid, sampler->pid, "syscall", &sampler->syscall_file, call->text,
                     sizeof call->text);
}

static struct registers registers_of(const struct system_call *call)
{
    struct registers registers = {0};
    for (const char *field = call->text; (field = strchr(field, ' ')); field++) {
        registers.sp = registers.pc;
        registers.pc = strtoull(field, NULL, 16);
    }
    return registers;
}

/* In two parts, because the stack may end at the page boundary between them. */
static size_t copy_stack(int pid, uint64_t sp, void *copy)
{
    size_t first = SAMPLE_STACK - sp % SAMPLE_STACK;
    struct iovec local = {copy, SAMPLE_STACK};
    struct iovec remote[] = {{(void *)sp, first}, {(void *)(sp + first), SAMPLE_STACK - first}};
    ssize_t size = process_vm_readv(pid, &local, 1, remote, COUNT_OF(remote), 0);
    return size < 0 ? 0 : (size_t)size;
}

static void sample_blocked(struct sampler *sampler, const struct system_call *call, double now,
                           sample_handler *handler, void *context)
{
    uint64_t stack[SAMPLE_STACK / 8];
    struct sample sample = {
        .tid = sampler->pid,
        .blocked = true,
        .time = now,
        .weight = fmin(now - sampler->looked, LONGEST_BLOCKED),
        .registers = registers_of(call),
        .stack = stack,
    };
    sample.stack_size = copy_stack(sampler->pid, sample.registers.sp, stack);
    struct system_call after;
    read_system_call(sampler, &after);
    if (strcmp(call->text, after.text) != 0)
        return; /* it moved on, so the copy may be of another call */
    sampler->usage.samples++;
    handler(context, &sample);
}

static void read_cpu_time(struct sampler *sampler)
{
    if (sampler->cpu_clock)
        sampler->usage.cpu_seconds =
            fmax(sampler->usage.cpu_seconds, clock_seconds(sampler->cpu_clock));
}

bool sampler_look(struct sampler *sampler, sample_handler *handler, void *context)
{
    if (sampler->ended)
        return false;
    double now = clock_now();
    struct system_call call;
    read_cpu_time(sampler);
    scan_threads(sampler, now);
    read_system_call(sampler, &call);
    enum state state = call.text[0] == 'r' ? AWAKE : read_state(sampler);
    if (state == BLOCKED)
        sample_blocked(sampler, &call, now, handler, context);
    /* The main thread seems dead for an instant when another one replaces it in an exec. */
    sampler->ended = state == ENDED && read_state(sampler) == ENDED;
    sampler->looked = now;
    return !sampler->ended;
}

struct sampler *sampler_create(int pid, double hertz)
{
    struct sampler *sampler = xcalloc(1, sizeof *sampler);
    double now = clock_now();
    *sampler = (struct sampler){
        .pid = pid,
        .syscall_file = -1,
        .stat_file = -1,
        .pace = {.period = period_for(hertz), .since = now},
        .looked = now,
        .scanned = now,
        .usage.threads = 1,
    };
    if (start_watch(sampler, pid) < 0 && errno != ESRCH)
        ring_explain(errno, &sampler->problem);
    read_state(sampler); /* an open file stays with this process when its id is used again */
    clock_getcpuclockid(pid, &sampler->cpu_clock);
    read_cpu_time(sampler);
    sampler->cpu_when_scanned = sampler->usage.cpu_seconds;
    measure_threads(sampler, SCAN_INTERVAL);
    return sampler;
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    VEC_EACH (watch, sampler->watches)
        ring_destroy(watch->ring);
    VEC_FREE(sampler->watches);
    table_free_values(&sampler->threads);
    if (sampler->syscall_file >= 0)
        close(sampler->syscall_file);
    if (sampler->stat_file >= 0)
        close(sampler->stat_file);
    free(sampler);
}

const char *sampler_problem(const struct sampler *sampler)
{
    return sampler->problem.text[0] ? sampler->problem.text : NULL;
}

struct usage sampler_usage(const struct sampler *sampler)
{
    return sampler->usage;
}

int sampler_check(struct error *error)
{
    struct ring *ring = ring_create(getpid(), period_for(1));
    if (!ring)
        return ring_explain(errno, error);
    ring_destroy(ring);
    return 0;
}
