#include "agents/probe/mpi/map.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

void *quiet_calloc(size_t count, size_t size)
{
    int saved = errno;
    void *memory = calloc(count, size);
    errno = saved;
    return memory;
}

static struct slot *place(struct map *map, uint64_t key)
{
    size_t i = map_home(map, key);
    while (map->slots[i].key)
        i = (i + 1) & map->mask;
    map->slots[i] = (struct slot){.key = key};
    map->count++;
    return &map->slots[i];
}

static bool grow(struct map *map)
{
    size_t size = map->slots ? 2 * (map->mask + 1) : 16;
    struct map larger = {.slots = quiet_calloc(size, sizeof *larger.slots), .mask = size - 1};
    if (!larger.slots)
        return false;
    if (map->slots) {
        size_t start = 0; /* moving on from a gap keeps equal keys in their order */
        while (map->slots[start].key)
            start++;
        for (size_t i = 1; i <= map->mask; i++) {
            const struct slot *slot = &map->slots[(start + i) & map->mask];
            if (slot->key)
                *place(&larger, slot->key) = *slot;
        }
    }
    free(map->slots);
    *map = larger;
    return true;
}

struct slot *map_add(struct map *map, uint64_t key)
{
    if ((!map->slots || 2 * map->count > map->mask) && !grow(map))
        return NULL;
    return place(map, key);
}

void map_remove(struct map *map, struct slot *slot)
{
    size_t gap = (size_t)(slot - map->slots);
    for (size_t i = (gap + 1) & map->mask; map->slots[i].key; i = (i + 1) & map->mask) {
        size_t from_home = (i - map_home(map, map->slots[i].key)) & map->mask;
        if (from_home >= ((i - gap) & map->mask)) {
            map->slots[gap] = map->slots[i];
            gap = i;
        }
    }
    map->slots[gap].key = 0;
    map->count--;
}

void map_clear(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
