#include "base/table.h"

#include "base/hash.h"

static uint32_t *find_slot(const struct table *table, uint64_t key)
{
    size_t mask = table->slot_count - 1, i = hash_add(0, key) & mask;
    while (table->slots[i] && table->entries.items[table->slots[i] - 1].key != key)
        i = (i + 1) & mask;
    return &table->slots[i];
}

void *table_get(const struct table *table, uint64_t key)
{
    uint32_t slot = table->slot_count ? *find_slot(table, key) : 0;
    return slot ? table->entries.items[slot - 1].value : NULL;
}

static void grow(struct table *table)
{
    free(table->slots);
    table->slot_count = table->slot_count ? 2 * table->slot_count : 16;
    table->slots = xcalloc(table->slot_count, sizeof *table->slots);
    for (size_t i = 0; i < table->entries.count; i++)
        *find_slot(table, table->entries.items[i].key) = (uint32_t)i + 1;
}

void table_put(struct table *table, uint64_t key, void *value)
{
    if (2 * table->entries.count >= table->slot_count)
        grow(table);
    uint32_t *slot = find_slot(table, key);
    if (!*slot) {
        VEC_PUSH(table->entries, (struct table_entry){.key = key});
        *slot = (uint32_t)table->entries.count;
    }
    table->entries.items[*slot - 1].value = value;
}

void *table_ensure(struct table *table, uint64_t key, size_t size)
{
    void *value = table_get(table, key);
    if (!value) {
        value = xcalloc(1, size);
        table_put(table, key, value);
    }
    return value;
}

void table_free(struct table *table)
{
    free(table->entries.items);
    free(table->slots);
    *table = (struct table){0};
}

void table_free_values(struct table *table)
{
    VEC_EACH (entry, table->entries)
        free(entry->value);
    table_free(table);
}
