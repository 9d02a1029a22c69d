#include "agents/node/sampler.h"

#include "agents/node/sampler_buffer.h"
#include "agents/node/sampler_proc.h"
#include "agents/node/sampler_ring.h"
#include "base/clock.h"
#include "base/table.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const double SCAN_INTERVAL = 0.2;    /* seconds between two scans of the threads, */
static const double SCAN_PER_THREAD = 2e-3; /* or so many for each thread, if that is more */
static const double LONGEST_BLOCKED = 0.2;  /* one look says nothing about a longer time */
static const double YOUTH = 0.2;            /* for so long a new thread is checked at every look, */
static const double FIRST_WORK = 4e-3;      /* and sampled once it has run this long */

/* Shares of the time between two scans. A thread that runs this much is sampled. */
static const double SAMPLED_SHARE = 0.1;
/* One that wants a CPU this much works, unless it gets far less than the busiest: helpers that wake
 * often also queue on a crowded node. */
static const double WORKING_SHARE = 0.25;

struct thread {
    struct thread_times times; /* at the last scan */
    double running, wanted; /* shares since the scan before: on a CPU, and on or waiting for one */
    double found;
    bool watched, works;
    bool refused; /* a timer, at least once */
    bool member;  /* of an OpenMP team */
};

struct watch {
    struct thread_files files;
    struct sample_ring *ring; /* NULL without perf events */
    double arrears; /* what it ran before it was sampled, and its samples are yet to make up */
    bool ended;     /* the next drain is its last */
    size_t stack;
    int cut_stacks, gapped_stacks; /* that ended at that size, and before it */
};

struct sampler {
    int pid;
    clockid_t cpu_clock;
    struct thread_files main;
    DIR *folder; /* of the threads */
    double period;
    VEC(struct watch) watches;
    struct table threads; /* by thread id */
    int workers;          /* at the last scan */
    const _Atomic uint32_t *team, *regions;
    uint32_t team_seen;
    double team_grew, youngest; /* when it did, and when the latest thread was found */
    double looked, scanned, cpu_when_scanned;
    bool ended;
    struct usage usage;
    struct error problem;
    double covered;     /* CPU time: before the start, under rings that are gone, and made up for */
    double main_before; /* what the main thread had run at the start */
    double unsampled;   /* as last worked out */
    int refused;        /* threads, and why the last one was */
    struct error refusal;
};

/* The factor shares no small multiple with round times, so samples spread over a regular loop. */
static double period_for(double hertz)
{
    return 1.0618034 / fmin(fmax(hertz, 1), 1e4);
}

/* Rings */

/* Returns 0, or the errno with which the kernel has refused the timer. Where the main thread has
 * none, the others are watched without, for the time in which they are blocked. */
static int start_watch(struct sampler *sampler, int tid, double arrears)
{
    struct sample_ring *ring = ring_create(tid, sampler->period, SAMPLE_STACK);
    int refusal = ring ? 0 : errno;
    if (ring && tid != sampler->pid)
        ring_spare_descriptor(ring);
    if (!ring && tid == sampler->pid && refusal != ESRCH)
        ring_explain(refusal, &sampler->problem);
    if (ring || sampler_problem(sampler))
        VEC_PUSH(sampler->watches, (struct watch){.files = thread_files(sampler->pid, tid),
                                                  .ring = ring,
                                                  .stack = SAMPLE_STACK,
                                                  .arrears = fmin(arrears, SCAN_INTERVAL)});
    return refusal;
}

static void end_ring(struct sampler *sampler, struct sample_ring *ring)
{
    sampler->covered += ring ? ring_seconds(ring) : 0;
    ring_destroy(ring);
}

static void end_watch(struct sampler *sampler, struct watch *watch)
{
    end_ring(sampler, watch->ring);
    thread_files_close(&watch->files);
}

void sampler_set_rate(struct sampler *sampler, double hertz)
{
    sampler->period = period_for(hertz);
    VEC_EACH (watch, sampler->watches)
        if (watch->ring)
            ring_set_period(watch->ring, sampler->period);
}

/* Threads */

/* Replaces the table of threads by those that live now. */
static void list_threads(struct sampler *sampler, double now)
{
    struct table living = {0};
    rewinddir(sampler->folder);
    for (const struct dirent *entry; (entry = readdir(sampler->folder));) {
        int tid = (int)strtol(entry->d_name, NULL, 10);
        if (tid <= 0)
            continue;
        const struct thread *before = table_get(&sampler->threads, tid);
        struct thread *thread = table_ensure(&living, tid, sizeof *thread);
        *thread = before ? *before : (struct thread){.found = now};
        sampler->youngest = fmax(sampler->youngest, thread->found);
    }
    table_free_values(&sampler->threads);
    sampler->threads = living;
    VEC_EACH (watch, sampler->watches) {
        struct thread *thread = table_get(&living, watch->files.tid);
        watch->ended = !thread || (watch->ring && ring_ended(watch->ring));
        if (thread && watch->ended)
            thread->watched = false;
    }
}

/* The folder has a link for each thread, which costs far less to ask than a list. */
static bool threads_have_changed(const struct sampler *sampler)
{
    struct stat status;
    return fstat(dirfd(sampler->folder), &status) == 0 &&
           status.st_nlink != sampler->threads.entries.count + 2;
}

static void watch_thread(struct sampler *sampler, int tid, struct thread *thread, double arrears)
{
    if (thread->watched)
        return;
    int refusal = start_watch(sampler, tid, arrears);
    thread->watched = !refusal || sampler_problem(sampler);
    if (!refusal || refusal == ESRCH || thread->refused)
        return;
    thread->refused = true;
    sampler->refused++;
    ring_explain(refusal, &sampler->refusal);
}

/* A runtime starts its threads as a team grows, so the newest are taken for its members. */
static void enlist_team(struct sampler *sampler)
{
    uint32_t members = 1;
    TABLE_EACH (const struct thread, thread, sampler->threads)
        members += thread->member;
    for (size_t i = sampler->threads.entries.count; i-- > 1 && members < sampler->team_seen;) {
        struct thread *thread = sampler->threads.entries.items[i].value;
        if (thread->member || thread->found < sampler->team_grew)
            continue;
        thread->member = true;
        members++;
    }
}

/* Whether the team has grown so lately that its threads may be yet to start. */
static bool expects_threads(struct sampler *sampler, double now)
{
    if (sampler->team && *sampler->team > sampler->team_seen) {
        sampler->team_seen = *sampler->team;
        sampler->team_grew = sampler->looked;
    }
    return sampler->team_seen > 1 && now < sampler->team_grew + YOUTH;
}

static void welcome_threads(struct sampler *sampler, double now)
{
    bool expected = expects_threads(sampler, now);
    if (threads_have_changed(sampler))
        list_threads(sampler, now);
    if (expected)
        enlist_team(sampler);
    else if (now > sampler->youngest + YOUTH)
        return;
    VEC_EACH (entry, sampler->threads.entries) {
        struct thread *thread = entry->value;
        struct thread_times times;
        if (!thread->watched && !thread->refused && now <= thread->found + YOUTH &&
            thread_read_times(sampler->pid, (int)entry->key, &times) &&
            (thread->member ||
             times.ran >= fmax(FIRST_WORK, SAMPLED_SHARE * (now - thread->found))))
            watch_thread(sampler, (int)entry->key, thread, times.ran);
    }
}

static void measure_thread(int pid, int tid, struct thread *thread, double interval)
{
    struct thread_times before = thread->times;
    thread_read_times(pid, tid, &thread->times);
    thread->running = fmax((thread->times.ran - before.ran) / interval, 0);
    thread->wanted =
        fmin(thread->running + fmax((thread->times.queued - before.queued) / interval, 0), 1);
}

/* Threads that take turns are not a team: a count must last for two scans or be borne out by the
 * CPUs that were wanted. `load` is the whole process's, with threads too short to be seen. */
static void count_workers(struct sampler *sampler, double load)
{
    int workers = 0;
    double wanted = 0;
    TABLE_EACH (const struct thread, thread, sampler->threads) {
        if (thread->works) {
            workers++;
            wanted += thread->wanted;
        }
    }
    double team = fmax(fmin(workers, sampler->workers), ceil(fmax(wanted, load) - 0.4));
    sampler->usage.threads = (int)fmax(sampler->usage.threads, team);
    sampler->workers = workers;
}

static void scan_threads(struct sampler *sampler, double now)
{
    double interval = now - sampler->scanned, busiest = 0;
    if (interval < fmax(SCAN_INTERVAL, SCAN_PER_THREAD * (double)sampler->threads.entries.count))
        return;
    list_threads(sampler, now);
    VEC_EACH (entry, sampler->threads.entries) {
        struct thread *thread = entry->value;
        measure_thread(sampler->pid, (int)entry->key, thread, interval);
        busiest = fmax(busiest, thread->running);
    }
    VEC_EACH (entry, sampler->threads.entries) {
        struct thread *thread = entry->value;
        thread->works =
            thread->wanted >= WORKING_SHARE && thread->running >= WORKING_SHARE * busiest;
        if (thread->works || thread->running >= SAMPLED_SHARE)
            watch_thread(sampler, (int)entry->key, thread, thread->running * interval);
    }
    double cpu = sampler->usage.cpu_seconds;
    count_workers(sampler, (cpu - sampler->cpu_when_scanned) / interval);
    sampler->scanned = now;
    sampler->cpu_when_scanned = cpu;
}

void sampler_follow_team(struct sampler *sampler, const _Atomic uint32_t *team,
                         const _Atomic uint32_t *regions)
{
    sampler->team = team;
    sampler->regions = regions;
}

int sampler_thread(const struct sampler *sampler, size_t index)
{
    return index < sampler->watches.count ? sampler->watches.items[index].files.tid : 0;
}

/* Samples */

struct delivery {
    struct sampler *sampler;
    struct watch *watch;
    sample_handler *handler;
    void *context;
};

static void deliver(void *context, const struct sample *sample)
{
    const struct delivery *delivery = context;
    struct sample weighted = *sample;
    double paid = fmin(delivery->watch->arrears, sample->weight);
    delivery->watch->arrears -= paid;
    delivery->sampler->covered += paid;
    weighted.weight += paid;
    delivery->handler(delivery->context, &weighted);
}

/* The kernel stops copying at a page that the thread has never touched. Reading it fills the gap.
 */
void sampler_deepen(struct sampler *sampler, const struct sample *sample)
{
    VEC_EACH (watch, sampler->watches) {
        if (watch->files.tid != sample->tid || !watch->ring)
            continue;
        if (sample->stack_size >= watch->stack)
            watch->cut_stacks++;
        else if (watch->gapped_stacks++ < 8 || watch->gapped_stacks % 64 == 0)
            thread_touch_stack(sample->tid, sample->registers.sp);
    }
}

/* A deep ring must not take the memory that other threads need for any samples at all. */
static void deepen_ring(struct sampler *sampler, struct watch *watch)
{
    size_t stack = watch->stack == SAMPLE_STACK ? (size_t)3 * SAMPLE_STACK : DEEP_STACK;
    struct sample_ring *deep =
        buffers_are_scarce() ? NULL : ring_create(watch->files.tid, sampler->period, stack);
    if (deep) {
        if (watch->files.tid != sampler->pid)
            ring_spare_descriptor(deep);
        end_ring(sampler, watch->ring);
        watch->ring = deep;
    }
    watch->stack = deep ? stack : DEEP_STACK;
    watch->cut_stacks = 0;
}

void sampler_drain(struct sampler *sampler, sample_handler *handler, void *context)
{
    size_t kept = 0;
    VEC_EACH (watch, sampler->watches) {
        if (watch->ring) {
            ring_drain(watch->ring, &sampler->usage, deliver,
                       &(struct delivery){sampler, watch, handler, context});
            ring_set_period(watch->ring, sampler->period); /* it may have shrunk */
        }
        if (watch->cut_stacks && watch->stack < DEEP_STACK)
            deepen_ring(sampler, watch);
        if (watch->ended)
            end_watch(sampler, watch);
        else
            sampler->watches.items[kept++] = *watch;
    }
    sampler->watches.count = kept;
    double now = clock_now();
    if (sampler->folder && !sampler->ended && expects_threads(sampler, now))
        welcome_threads(sampler, now);
}

/* A further thread that waits for others is taken to be idle. */
static enum thread_state look_at(struct sampler *sampler, struct thread_files *files, double now,
                                 sample_handler *handler, void *context)
{
    uint64_t stack[SAMPLE_STACK / 8];
    struct sample sample = {
        .tid = files->tid, .time = now, .weight = fmin(now - sampler->looked, LONGEST_BLOCKED)};
    enum thread_state state = thread_look(files, &sample, stack);
    if (state == THREAD_BLOCKED && (files->tid == sampler->pid || !sample.waiting)) {
        sampler->usage.samples++;
        handler(context, &sample);
    }
    return state;
}

static void look_at_workers(struct sampler *sampler, double now, sample_handler *handler,
                            void *context)
{
    bool in_region = sampler->regions && *sampler->regions;
    VEC_EACH (watch, sampler->watches) {
        const struct thread *thread = table_get(&sampler->threads, watch->files.tid);
        if (watch->files.tid == sampler->pid || !thread ||
            !(thread->member ? in_region : thread->works))
            continue;
        look_at(sampler, &watch->files, now, handler, context);
        thread_files_close(&watch->files); /* descriptors are scarcer than time */
    }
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
    read_cpu_time(sampler);
    if (sampler->folder) {
        welcome_threads(sampler, now);
        scan_threads(sampler, now);
    }
    look_at_workers(sampler, now, handler, context);
    /* The main thread seems dead for an instant when another one replaces it in an exec. */
    sampler->ended = look_at(sampler, &sampler->main, now, handler, context) == THREAD_ENDED &&
                     thread_read_state(&sampler->main) == THREAD_ENDED;
    sampler->looked = now;
    return !sampler->ended;
}

static void list_first_threads(struct sampler *sampler, bool main_is_watched)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", sampler->pid);
    if (!(sampler->folder = opendir(path)))
        return;
    list_threads(sampler, 0);
    VEC_EACH (entry, sampler->threads.entries) {
        struct thread *thread = entry->value;
        thread_read_times(sampler->pid, (int)entry->key, &thread->times);
        if ((int)entry->key == sampler->pid)
            sampler->main_before = thread->times.ran;
        thread->watched = main_is_watched && (int)entry->key == sampler->pid;
    }
}

struct sampler *sampler_create(int pid, double hertz)
{
    struct sampler *sampler = xcalloc(1, sizeof *sampler);
    double now = clock_now();
    *sampler = (struct sampler){
        .pid = pid,
        .main = thread_files(pid, pid),
        .period = period_for(hertz),
        .looked = now,
        .scanned = now,
        .usage.threads = 1,
    };
    bool watched = start_watch(sampler, pid, 0) == 0 || sampler_problem(sampler);
    thread_read_state(&sampler->main); /* opens its file while the id is surely this process's */
    clock_getcpuclockid(pid, &sampler->cpu_clock);
    read_cpu_time(sampler);
    sampler->covered = sampler->cpu_when_scanned = sampler->usage.cpu_seconds;
    list_first_threads(sampler, watched);
    return sampler;
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    VEC_EACH (watch, sampler->watches)
        end_watch(sampler, watch);
    VEC_FREE(sampler->watches);
    table_free_values(&sampler->threads);
    thread_files_close(&sampler->main);
    if (sampler->folder)
        closedir(sampler->folder);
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

/* The process's CPU time was read before the timers are, so this errs on the low side. */
struct unsampled sampler_unsampled(struct sampler *sampler)
{
    double seconds = sampler->usage.cpu_seconds - sampler->covered;
    VEC_EACH (watch, sampler->watches)
        seconds -= watch->ring ? ring_seconds(watch->ring) : 0;
    struct thread_times times;
    if (sampler_problem(sampler)) /* the probe's timer stands in for the main thread's */
        seconds = thread_read_times(sampler->pid, sampler->pid, &times) && !sampler->ended
                      ? seconds - (times.ran - sampler->main_before)
                      : sampler->unsampled;
    sampler->unsampled = fmax(seconds, 0);
    return (struct unsampled){sampler->unsampled, sampler->refused, sampler->refusal.text};
}

int sampler_check(struct error *error)
{
    struct sample_ring *ring = ring_create(getpid(), period_for(1), SAMPLE_STACK);
    if (!ring)
        return ring_explain(errno, error);
    ring_destroy(ring);
    return 0;
}
