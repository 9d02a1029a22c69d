/* Things that wait for a counterpart with the same key, first come, first served; and their memory.
 */
#pragma once

#include "base/arena.h"

#include <stdint.h>
#include <string.h>

struct waiter {
    uint64_t key;
    struct waiter *next;
};

/* A zeroed one must be opened. */
struct waitlist {
    struct bucket {
        struct waiter *first, *last;
    } * buckets;
    size_t mask, count, limit;
};

void waitlist_open(struct waitlist *list, size_t limit);
void waitlist_close(struct waitlist *list);

/* A full list gives one up, which it returns; that may be the new one. Else the result is NULL. */
struct waiter *waitlist_add(struct waitlist *list, struct waiter *waiter);

/* The oldest with that key, or NULL. */
struct waiter *waitlist_find(const struct waitlist *list, uint64_t key);
void waitlist_remove(struct waitlist *list, struct waiter *waiter);

/* Objects of one size, which are used again. A zeroed pool is empty. */
struct pool {
    void *spare;
};

/* The object is not cleared. */
static inline void *pool_take(struct pool *pool, struct arena *arena, size_t size)
{
    void *object = pool->spare;
    if (!object)
        return arena_alloc(arena, size);
    memcpy(&pool->spare, object, sizeof pool->spare);
    return object;
}

static inline void pool_return(struct pool *pool, void *object)
{
    memcpy(object, &pool->spare, sizeof pool->spare);
    pool->spare = object;
}
