#include "agents/node/regions.h"

#include "agents/node/meters.h"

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

uint64_t regions_place(struct agent *agent, struct process *process, uint64_t ticks)
{
    const struct shared_threads *threads = &process->shared->threads;
    uint64_t head = threads->gap_head, next = next_gap(threads, ticks, head);
    if (!next || head - next >= SERIAL_GAPS || regions_is_serial(process, ticks))
        return 0;
    return meters_place(agent, process, threads->gaps[(next - 1) % SERIAL_GAPS].meter);
}
