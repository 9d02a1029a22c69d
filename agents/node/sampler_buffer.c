#include "agents/node/sampler_buffer.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { EXPENDABLE_WEIGHT = 2 }; /* such a buffer is taken to be so many times as large */

static VEC(struct buffer *) buffers;
static bool scarce;

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static bool try_map(struct buffer *buffer)
{
    void *memory = mmap(NULL, page_size() + buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED,
                        buffer->descriptor, 0);
    buffer->control = memory == MAP_FAILED ? NULL : memory;
    return buffer->control;
}

static void unmap(struct buffer *buffer)
{
    if (buffer->control)
        munmap(buffer->control, page_size() + buffer->size);
    buffer->control = NULL;
}

static void save_record(void *context, const struct perf_event_header *record)
{
    struct buffer *copy = context;
    for (size_t i = 0; i < record->size; i++)
        VEC_PUSH(copy->saved, ((const char *)record)[i]);
}

/* An event may be mapped again, at another size, once its last mapping has gone. */
void buffer_shrink(struct buffer *buffer, size_t size)
{
    if (size >= buffer->size || size < buffer->least || size < page_size())
        return;
    struct buffer copy = {0};
    buffer_drain(buffer, save_record, &copy);
    buffer->saved = copy.saved;
    unmap(buffer);
    buffer->size = size;
    try_map(buffer);
}

static bool can_halve(const struct buffer *buffer)
{
    return buffer->descriptor >= 0 && buffer->size / 2 >= buffer->least &&
           buffer->size / 2 >= page_size();
}

static size_t weight_of(const struct buffer *buffer)
{
    return buffer->size * (buffer->expendable ? EXPENDABLE_WEIGHT : 1);
}

static bool raise_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur < limit.rlim_max &&
           setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0;
}

/* Halves the largest buffer, which may be the new one. Returns false if there is nothing to take.
 */
static bool make_room(struct buffer *wanted)
{
    scarce = true;
    struct buffer *largest = can_halve(wanted) ? wanted : NULL, *expendable = NULL;
    VEC_EACH (entry, buffers) {
        struct buffer *other = *entry;
        if (other->control && can_halve(other) &&
            (!largest || weight_of(other) > weight_of(largest)))
            largest = other;
        if (other->control && other->expendable && !wanted->expendable)
            expendable = other;
    }
    if (largest == wanted)
        wanted->size /= 2;
    else if (largest)
        buffer_shrink(largest, largest->size / 2);
    else if (expendable)
        unmap(expendable);
    return largest || expendable;
}

int buffer_map(struct buffer *buffer)
{
    while (!try_map(buffer))
        if ((errno != EPERM && errno != ENOMEM) || (!raise_limit() && !make_room(buffer)))
            return -1;
    VEC_PUSH(buffers, buffer);
    return 0;
}

void buffer_close(struct buffer *buffer)
{
    for (size_t i = 0; i < buffers.count; i++)
        if (buffers.items[i] == buffer)
            buffers.items[i] = buffers.items[--buffers.count];
    unmap(buffer);
    if (buffer->descriptor >= 0)
        close(buffer->descriptor);
    VEC_FREE(buffer->saved);
}

static uint64_t head_of(const struct buffer *buffer)
{
    return __atomic_load_n(&buffer->control->data_head, __ATOMIC_ACQUIRE);
}

bool buffer_is_empty(const struct buffer *buffer)
{
    return !buffer->saved.count &&
           (!buffer->control || head_of(buffer) == buffer->control->data_tail);
}

/* The record at `position`: in place, or in `spare` if it wraps around the end. */
static const struct perf_event_header *record_at(const struct buffer *buffer, uint64_t position,
                                                 void *spare)
{
    const char *data = (const char *)buffer->control + page_size();
    size_t offset = position & (buffer->size - 1), room = buffer->size - offset;
    const struct perf_event_header *header = (const void *)(data + offset);
    if (header->size <= room)
        return header;
    memcpy(spare, header, room);
    memcpy((char *)spare + room, data, header->size - room);
    return spare;
}

void buffer_drain(struct buffer *buffer,
                  void (*handler)(void *context, const struct perf_event_header *record),
                  void *context)
{
    for (size_t offset = 0; offset < buffer->saved.count;) {
        const struct perf_event_header *record = (const void *)(buffer->saved.items + offset);
        handler(context, record);
        offset += record->size;
    }
    VEC_FREE(buffer->saved);
    if (!buffer->control)
        return;
    uint64_t spare[UINT16_MAX / 8 + 1];
    for (uint64_t head = head_of(buffer), tail = buffer->control->data_tail; tail < head;) {
        const struct perf_event_header *record = record_at(buffer, tail, spare);
        handler(context, record);
        tail += record->size;
        __atomic_store_n(&buffer->control->data_tail, tail, __ATOMIC_RELEASE);
    }
}

bool buffers_are_scarce(void)
{
    return scarce;
}
