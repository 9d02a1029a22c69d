/* Growing arrays. A zeroed VEC(type) is empty; pushing may move the items. */
#pragma once

#include "base/alloc.h"

#include <stdint.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a new variable's name
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Loops with `item` pointing at each element. */
#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__(*(vec).items) *item = (vec).items; item && item < (vec).items + (vec).count;   \
         item++)
// NOLINTEND(bugprone-macro-parentheses)

#define VEC_PUSH(vec, ...)                                                                         \
    do {                                                                                           \
        if ((vec).count == (vec).capacity || !(vec).items) {                                       \
            (vec).capacity = 2 * (vec).capacity + (sizeof *(vec).items > 64 ? 2 : 8);              \
            (vec).items = xrealloc((vec).items, (vec).capacity * sizeof *(vec).items);             \
        }                                                                                          \
        (vec).items[(vec).count] = __VA_ARGS__;                                                    \
        (vec).count++;                                                                             \
    } while (0)

/* Pushes a number or a pointer unless the array has it. */
#define VEC_INCLUDE(vec, value)                                                                    \
    do {                                                                                           \
        size_t vec_at = (vec).count;                                                               \
        while (vec_at && (vec).items[vec_at - 1] != (value))                                       \
            vec_at--;                                                                              \
        if (!vec_at)                                                                               \
            VEC_PUSH(vec, value);                                                                  \
    } while (0)

#define VEC_SORT(vec, compare)                                                                     \
    ((vec).count > 1 ? qsort((vec).items, (vec).count, sizeof *(vec).items, compare) : (void)0)

#define VEC_FREE(vec) (free((vec).items), (vec).items = NULL, (vec).count = (vec).capacity = 0)

/* For qsort and bsearch. */
static inline int compare_uint64(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}
