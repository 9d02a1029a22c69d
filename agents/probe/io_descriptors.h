/* Knows which file a descriptor is, and times the calls on it. Pipes and sockets are communication,
 * and are left out unless they are standard output or error. */
#pragma once

#include "agents/probe/io.h"
#include "agents/wire/ticks.h"

#include <sys/types.h>

enum { DESCRIPTORS = 1 << 12 };

/* An entry has the descriptor in its upper half, and in its lower these and the file's label. */
enum {
    FILE_KNOWN = 1 << 30,
    FILE_COUNTED = 1 << 29,
    FILE_SYNCHRONOUS = 1 << 28,
    FILE_LABEL = FILE_SYNCHRONOUS - 1
};

extern PRIVATE _Atomic uint64_t io_descriptors[DESCRIPTORS];

/* Finds out what the descriptor is. `path` is the name that it was opened by, or NULL. */
uint32_t io_learn(int descriptor, const char *path);

HOT void io_forget(int descriptor)
{
    atomic_store_explicit(&io_descriptors[(unsigned)descriptor % DESCRIPTORS], 0,
                          memory_order_relaxed);
}

/* A call in progress. `enter` is 0 if it is not counted. */
struct io_start {
    uint64_t enter;
    uint32_t file;
    int descriptor;
};

HOT struct io_start io_begin_by_name(void)
{
    return (struct io_start){probe_memory && !probe_in_mpi() ? ticks_now() : 0, 0, -1};
}

HOT struct io_start io_begin(int descriptor)
{
    if (RARELY(!probe_memory || descriptor < 0))
        return (struct io_start){0};
    uint64_t entry =
        atomic_load_explicit(&io_descriptors[descriptor % DESCRIPTORS], memory_order_relaxed);
    bool known = entry >> 32 == (uint64_t)descriptor && entry & FILE_KNOWN;
    if ((known && !(entry & FILE_COUNTED)) || probe_in_mpi())
        return (struct io_start){0};
    uint32_t file = RARELY(!known) ? io_learn(descriptor, NULL) : (uint32_t)entry;
    return (struct io_start){file & FILE_COUNTED ? ticks_now() : 0, file, descriptor};
}

/* Each ends a call, unless that is not counted. `bytes` is negative after a failure. */
void io_end(struct io_start start, const char *name, const void *address, enum io_kind kind,
            ssize_t bytes);
void io_end_by_name(struct io_start start, const char *name, const void *address, const char *path,
                    bool failed);
void io_end_open(struct io_start start, const char *name, const void *address, const char *path,
                 int descriptor);
