#include "engine/symbols_spans.h"

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

void spans_sort(struct spans *spans)
{
    VEC_SORT(spans->list, compare_spans);
}

const struct span *spans_find(const struct spans *spans, uint64_t address)
{
    size_t low = 0, high = spans->list.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (spans->list.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct span *span = low ? &spans->list.items[low - 1] : NULL;
    return span && address < span->end ? span : NULL;
}
