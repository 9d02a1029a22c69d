/* Counts calls on files, for the probe's own wrappers and for MPI's. Nothing here locks, allocates
 * or changes errno, so a signal handler may call it. */
#pragma once

#include "agents/probe/probe.h"
#include "agents/wire/io.h"

/* As struct services describes them. */
uint32_t io_file(const char *path);
void io_count(enum io_kind kind, const char *call, const void *address, uint32_t file,
              uint64_t bytes, uint64_t ticks);

/* One call of the program's. */
struct io_call {
    const char *name;    /* a literal */
    const void *address; /* that it returns to */
    enum io_kind kind;
    uint64_t leave, ticks;
    uint64_t read, written; /* bytes that came from the kernel, and went to it */
};

/* `file` is from io_file, and may be 0. */
void io_record(const struct io_call *call, uint32_t file, enum io_manner manner);

HOT bool io_is_small(const struct io_call *call)
{
    uint64_t bytes = call->read + call->written;
    bool transfers = call->kind == IO_KIND_READ || call->kind == IO_KIND_WRITE;
    return bytes < IO_SMALL_BYTES && (call->kind == IO_KIND_SEEK || (transfers && bytes));
}
