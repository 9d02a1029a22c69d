#include "agents/import/waitlist.h"

#include "base/alloc.h"

#include <stdlib.h>

void waitlist_open(struct waitlist *list, size_t limit)
{
    size_t size = 1;
    while (size < limit / 8)
        size *= 2;
    *list = (struct waitlist){xcalloc(size, sizeof *list->buckets), size - 1, 0, limit};
}

void waitlist_close(struct waitlist *list)
{
    free(list->buckets);
}

struct waiter *waitlist_add(struct waitlist *list, struct waiter *waiter)
{
    struct bucket *bucket = &list->buckets[waiter->key & list->mask];
    waiter->next = NULL;
    *(bucket->first ? &bucket->last->next : &bucket->first) = waiter;
    bucket->last = waiter;
    struct waiter *oldest = bucket->first;
    if (++list->count <= list->limit)
        return NULL;
    waitlist_remove(list, oldest);
    return oldest;
}

struct waiter *waitlist_find(const struct waitlist *list, uint64_t key)
{
    struct waiter *waiter = list->buckets[key & list->mask].first;
    while (waiter && waiter->key != key)
        waiter = waiter->next;
    return waiter;
}

void waitlist_remove(struct waitlist *list, struct waiter *waiter)
{
    struct bucket *bucket = &list->buckets[waiter->key & list->mask];
    struct waiter *before = NULL;
    for (struct waiter *at = bucket->first; at != waiter; at = at->next)
        before = at;
    *(before ? &before->next : &bucket->first) = waiter->next;
    if (bucket->last == waiter)
        bucket->last = before;
    list->count--;
}
