#include "agents/node/regions.h"

#include "agents/node/meters.h"
#include "agents/node/unwind_objects.h"

#include <string.h>

/* The position of the first gap that ends at or after that moment, or else the head. */
static uint64_t next_gap(const struct shared_threads *threads, uint64_t ticks, uint64_t head)
{
    uint64_t low = head > SERIAL_GAPS ? head - SERIAL_GAPS : 0, high = head;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (threads->gaps[middle % SERIAL_GAPS].to < ticks)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool regions_is_serial(const struct process *process, uint64_t ticks)
{
    const struct shared_threads *threads = &process->shared->threads;
    if (ticks >= threads->serial_since)
        return true;
    uint64_t head = threads->gap_head, next = next_gap(threads, ticks, head);
    return next < head && threads->gaps[next % SERIAL_GAPS].from <= ticks;
}

static uint32_t meter_at(const struct process *process, uint64_t ticks)
{
    const struct shared_threads *threads = &process->shared->threads;
    uint64_t head = threads->gap_head, next = next_gap(threads, ticks, head);
    if (!next || head - next >= SERIAL_GAPS || regions_is_serial(process, ticks))
        return METERS;
    return threads->gaps[(next - 1) % SERIAL_GAPS].meter;
}

uint64_t regions_place(struct agent *agent, struct process *process, uint64_t ticks)
{
    return meters_place(agent, process, meter_at(process, ticks));
}

/* A runtime calls the C library by name, and the program's functions through a pointer. */
static bool calls_through_pointer(struct frame frame)
{
#ifdef __x86_64__
    const uint8_t *call = image_code((struct image *)frame.object, frame.address - 5, 6);
    return call && call[1] != 0xe8 && !(call[0] == 0xff && call[1] == 0x15);
#else
    const uint8_t *call = image_code((struct image *)frame.object, frame.address, 1);
    return call && *call == 0xd6; /* BLR */
#endif
}

size_t regions_restore_frame(struct agent *agent, struct process *process, uint64_t ticks,
                             struct frame *frames, size_t count, size_t capacity)
{
    size_t runtime = 0;
    while (runtime < count && frames[runtime].object && frames[runtime].object->system &&
           frames[runtime].object->role != ROLE_OPENMP)
        runtime++;
    if (runtime == count || count == capacity || !frames[runtime].object ||
        frames[runtime].object->role != ROLE_OPENMP)
        return count;
    size_t gap = runtime;
    while (gap > 0 && frames[gap - 1].object->role == ROLE_PROBE)
        gap--;
    struct frame region = gap && calls_through_pointer(frames[runtime])
                              ? meters_frame(agent, process, meter_at(process, ticks))
                              : (struct frame){0};
    if (!region.object)
        return count;
    memmove(frames + gap + 1, frames + gap, (count - gap) * sizeof *frames);
    frames[gap] = region;
    return count + 1;
}
