#include "agents/probe/meters.h"

#include "agents/probe/libraries.h"
#include "agents/probe/own_stack.h"

#include <errno.h>
#include <pthread.h>

struct meter_slot meter_slots[METER_SLOTS];
_Thread_local uint32_t probe_thread_number;

static atomic_bool numbered[THREAD_NUMBERS];
static pthread_key_t departure;
static bool has_departure;

static void release_number(void *number)
{
    probe_thread_number = 0;
    numbered[(uintptr_t)number] = false;
}

/* It runs early, and glibc's first keys need no allocation. */
__attribute__((constructor)) static void watch_departures(void)
{
    has_departure = pthread_key_create(&departure, release_number) == 0;
}

uint32_t probe_number_thread(void)
{
    for (uintptr_t number = 1; number < THREAD_NUMBERS; number++) {
        if (numbered[number] || atomic_exchange(&numbered[number], true))
            continue;
        probe_thread_number = (uint32_t)number;
        if (has_departure)
            pthread_setspecific(departure, (void *)number);
        break;
    }
    return probe_thread_number;
}

/* What a new meter counts. */
struct subject {
    struct meter *meter;
    const char *class, *call;
    const void *address;
};

static void describe(void *context)
{
    const struct subject *subject = context;
    struct meter *meter = subject->meter;
    int saved = errno;
    const char *last_byte = (const char *)subject->address - 1;
    const struct link_map *library = subject->address ? library_at(last_byte) : NULL;
    if (library) {
        meter->object = probe_text(library->l_name);
        meter->address = (uint64_t)last_byte - library->l_addr;
    }
    meter->call = probe_text(subject->call);
    meter->class = probe_text(subject->class);
    errno = saved;
}

struct meter *meter_add(uint64_t key, const char *class, const char *call, uint32_t kind,
                        const void *address, uint32_t label)
{
    struct shared *shared = probe_memory;
    struct meter_slot *slot;
    for (uint64_t i = key >> 1;; i++) {
        slot = &meter_slots[i % METER_SLOTS];
        uint64_t found = slot->key;
        if (!found && (!shared || !probe_thread_number || shared->meter_count > METERS))
            return NULL;
        if (!found && atomic_compare_exchange_strong(&slot->key, &found, key))
            break;
        if (found == key)
            return slot->meter;
    }
    uint32_t index = shared->meter_count++;
    if (index >= METERS)
        return NULL;
    struct meter *meter = &shared->meters[index];
    meter->label = label;
    meter->kind = kind;
    meter->thread = probe_thread_number;
    meter->tracing.next = FIRST_TRACE_TICKS;
    own_stack_run(describe, &(struct subject){meter, class, call, address});
    slot->meter = meter;
    return meter;
}
