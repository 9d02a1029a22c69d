/* A call overwrites the handles that it completes, and we need statuses that the program ignores.
 * Both are kept in a block that passes from call to call, as the program's stack may be small. */
#pragma once

#include "agents/probe/mpi/abi.h"
#include "agents/probe/mpi/call.h"

struct kept_block {
    size_t room;
    MPI_Status statuses[]; /* and then the handles */
};

struct kept {
    struct kept_block *block;
    MPI_Request *handles;
    MPI_Status *statuses;
};

extern PRIVATE struct kept_block *_Atomic spare_block;

/* Frees the block, and gives one with that much room, or NULL. */
struct kept_block *kept_enlarge(struct kept_block *block, size_t room);
void kept_free(struct kept_block *block);

HOT struct kept_block *kept_exchange(struct kept_block *block)
{
    if (RARELY(rank.threaded))
        return atomic_exchange(&spare_block, block);
    struct kept_block *before = atomic_load_explicit(&spare_block, memory_order_relaxed);
    atomic_store_explicit(&spare_block, block, memory_order_relaxed);
    return before;
}

/* Returns how many there is room for: all, or none without memory. */
HOT int kept_reserve(struct kept *kept, int count)
{
    struct kept_block *block = kept_exchange(NULL);
    if (RARELY(!block || (count > 0 && block->room < (size_t)count)))
        block = kept_enlarge(block, count > 0 ? (size_t)count : 0);
    *kept = block ? (struct kept){block, (MPI_Request *)(block->statuses + block->room),
                                  block->statuses}
                  : (struct kept){0};
    return block ? count : 0;
}

HOT void kept_release(struct kept *kept)
{
    struct kept_block *other = kept_exchange(kept->block);
    if (RARELY(other))
        kept_free(other);
}
