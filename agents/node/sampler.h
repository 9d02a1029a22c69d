/* Watches the threads of one process from outside: timer samples through the kernel's perf events
 * while a thread runs, and a look at /proc while it is blocked. Neither interrupts a system
 * call. */
#pragma once

#include "agents/node/unwind.h"
#include "base/error.h"

/* Bytes of stack that a sample carries at most: at first, and after sampler_deepen. OpenBLAS has
 * frames of 33 KiB. */
enum { SAMPLE_STACK = 4096, DEEP_STACK = 10 * SAMPLE_STACK };

struct sample {
    int tid;
    bool blocked;  /* asleep or in a blocking system call, rather than on a CPU */
    bool waiting;  /* blocked until others act: on a futex, in poll(), or for a child */
    bool faulting; /* in a page fault, as far as is known */
    double time;   /* on the caller's CLOCK_MONOTONIC, also within a time namespace */
    double weight; /* the seconds that it stands for */
    struct registers registers;
    const void *stack;
    size_t stack_size;
};

typedef void sample_handler(void *context, const struct sample *sample);

struct usage {
    double cpu_seconds; /* of the whole process */
    int threads;        /* the most that worked at once, without helpers that mostly sleep; >= 1 */
    uint64_t samples, lost;
};

/* Starts sampling the main thread at about `hertz`; other threads follow when they are seen to
 * work. Never NULL: without perf events it still gives blocked samples and usage. */
struct sampler *sampler_create(int pid, double hertz);
void sampler_destroy(struct sampler *sampler);

/* Why there are no timer samples, with the remedy; NULL if there are. */
const char *sampler_problem(const struct sampler *sampler);
void sampler_set_rate(struct sampler *sampler, double hertz);

/* Where the probe keeps the size of the largest OpenMP team, and how many regions are running. The
 * threads that start as the team grows are then sampled from the next drain on. */
void sampler_follow_team(struct sampler *sampler, const _Atomic uint32_t *team,
                         const _Atomic uint32_t *regions);

/* For a sample whose stack was too short. The thread's later samples carry more of it. */
void sampler_deepen(struct sampler *sampler, const struct sample *sample);

/* The id of the index-th thread that is sampled, or 0 after the last. */
int sampler_thread(const struct sampler *sampler, size_t index);

/* Hands over the timer samples taken since the last call, each thread's in order. A thread's first
 * samples weigh up to twice as much, to make up for what it ran before it was found. */
void sampler_drain(struct sampler *sampler, sample_handler *handler, void *context);

/* Looks at the process: finds new threads, updates the usage, and gives a sample if the main
 * thread is blocked, and one for each working thread that is blocked but not `waiting`. They weigh
 * the time since the last look. Returns false once the process has ended, a zombie included; its
 * last timer samples can still be drained. */
bool sampler_look(struct sampler *sampler, sample_handler *handler, void *context);

struct usage sampler_usage(const struct sampler *sampler);

struct unsampled {
    double seconds;     /* of CPU time without a timer, also of threads too brief to be found */
    int refused;        /* threads that worked, and to which the kernel has refused one */
    const char *reason; /* for that, with the remedy */
};

/* As of the last look. It takes a system call for each thread that is sampled. */
struct unsampled sampler_unsampled(struct sampler *sampler);

/* Whether this user can sample a process of their own; -1 with the reason and remedy if not. */
int sampler_check(struct error *error);
