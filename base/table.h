/* A map from 64-bit keys to pointers, in order of insertion. A zeroed table is empty. */
#pragma once

#include "base/vec.h"

#include <stdint.h>

struct table_entry {
    uint64_t key;
    void *value;
};

struct table {
    VEC(struct table_entry) entries;
    uint32_t *slots; /* 1 + the index of an entry, or 0 */
    size_t slot_count;
};

/* Returns NULL for a key that was never put. */
void *table_get(const struct table *table, uint64_t key);
void table_put(struct table *table, uint64_t key, void *value);

/* Returns the key's value; a new key gets `size` zeroed bytes, for table_free_values to free. */
void *table_ensure(struct table *table, uint64_t key, size_t size) __attribute__((returns_nonnull));

/* Both leave the table empty; the second also calls free() on each value. */
void table_free(struct table *table);
void table_free_values(struct table *table);

/* Loops with `item`, a `type *`, over the values, those that the body adds included. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a new variable's name
#define TABLE_EACH(type, item, table)                                                              \
    for (size_t item##_index = 0, item##_again = 1;                                                \
         item##_again && item##_index < (table).entries.count; item##_index++)                     \
        for (type *item = (item##_again = 0, (table).entries.items[item##_index].value);           \
             !item##_again; item##_again = 1)
// NOLINTEND(bugprone-macro-parentheses)
