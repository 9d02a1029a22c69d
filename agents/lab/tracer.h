/* Runs what steers the nest, and hands over a record of each access, branch and iteration. */
#pragma once

#include "agents/lab/guard.h"
#include "agents/lab/specimen.h"

/* Returns false when it has had enough. rewrite.h has the records' form. */
typedef bool record_reader(void *context, const uint64_t *records, size_t count);

enum ending tracer_run(const struct body *body, const struct strand *strand, uint64_t iterations,
                       record_reader *reader, void *context, double seconds);

static inline unsigned record_index(uint64_t record)
{
    return (unsigned)(record >> RECORD_SHIFT);
}

static inline uint64_t record_address(uint64_t record, const struct operation *operation,
                                      const struct strand *strand)
{
    uint64_t base =
        operation->memory->mem.segment == ZYDIS_REGISTER_FS ? strand->start.thread_pointer : 0;
    return (record + base) & (((uint64_t)1 << RECORD_SHIFT) - 1);
}
