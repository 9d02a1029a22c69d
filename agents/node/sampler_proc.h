/* What /proc shows of one thread. */
#pragma once

#include "agents/node/sampler.h"

/* Seconds since the thread began. */
struct thread_times {
    double ran;    /* on a CPU */
    double queued; /* ready, but waiting for one */
};

/* Returns false if the thread is gone. */
bool thread_read_times(int pid, int tid, struct thread_times *times);

/* A thread's files, which stay with it when its id is used again. */
struct thread_files {
    int pid, tid;
    int stat, syscall; /* -1 until they have been opened */
};

struct thread_files thread_files(int pid, int tid);
void thread_files_close(struct thread_files *files);

enum thread_state { THREAD_AWAKE, THREAD_BLOCKED, THREAD_ENDED };

/* A first thread that has left others behind is awake. */
enum thread_state thread_read_state(struct thread_files *files);

/* Fills in `blocked`, `waiting`, the registers and the stack of a sample if the thread is blocked,
 * using the SAMPLE_STACK bytes at `stack`. One that moves on meanwhile is awake. */
enum thread_state thread_look(struct thread_files *files, struct sample *sample, void *stack);

/* Reads a byte of each page of the DEEP_STACK bytes from there on, so that they are present. */
void thread_touch_stack(int tid, uint64_t sp);
