/* The texts in the shared memory, each once. */
#include "agents/probe/probe.h"
#include "base/hash.h"

enum { SLOTS = 1 << 15, LONGEST_SEARCH = 64 };

uint32_t probe_text(const char *text)
{
    static _Atomic uint32_t slots[SLOTS];
    static _Atomic uint64_t end = 1;
    struct shared *shared = probe_memory;
    if (!shared || !text)
        return 0;
    uint64_t hash = hash_text(0, text), size = strlen(text) + 1, copy = 0;
    for (uint64_t i = 0; i < LONGEST_SEARCH; i++) {
        _Atomic uint32_t *slot = &slots[(hash + i) % SLOTS];
        uint32_t start = *slot;
        if (!start && !copy) {
            copy = atomic_fetch_add(&end, size);
            if (copy + size > sizeof shared->texts)
                return 0;
            memcpy(shared->texts + copy, text, size);
        }
        if (!start && atomic_compare_exchange_strong(slot, &start, (uint32_t)copy))
            return (uint32_t)copy;
        if (strcmp(shared->texts + start, text) == 0)
            return start;
    }
    return 0;
}
