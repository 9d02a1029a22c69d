/* A hash table from non-zero words to words. Unlike base/table.h it can forget keys, and it
 * survives a lack of memory. A key that is added twice is found in the order of adding. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct slot {
    uint64_t key;
    union {
        void *pointer;
        uint64_t word;
        uint32_t counts[2];
    };
};

struct map {
    struct slot *slots;
    size_t mask, count;
};

static inline size_t map_home(const struct map *map, uint64_t key)
{
    return (key * 0x9e3779b97f4a7c15U >> 32) & map->mask;
}

/* NULL if the key is absent. A slot is valid until the map changes. */
static inline struct slot *map_find(const struct map *map, uint64_t key)
{
    if (__builtin_expect(!map->slots || !key, 0))
        return NULL;
    size_t i = map_home(map, key);
    for (; __builtin_expect(map->slots[i].key != key, 0); i = (i + 1) & map->mask)
        if (!map->slots[i].key)
            return NULL;
    return &map->slots[i];
}

/* Returns a slot with a zero value, or NULL without memory. */
struct slot *map_add(struct map *map, uint64_t key);
void map_remove(struct map *map, struct slot *slot);
void map_clear(struct map *map);

/* calloc() that leaves errno alone. */
void *quiet_calloc(size_t count, size_t size);
