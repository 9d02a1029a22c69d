#include "agents/match/holders.h"

static bool conflicts(const struct record *release, const struct record *asker)
{
    return release->kind == RECORD_ACCESS && release->flags & RECORD_ENDS &&
           release->comm == asker->comm && (release->shape || asker->shape) &&
           (release->peer == asker->peer || release->peer == MANY_RANKS ||
            asker->peer == MANY_RANKS);
}

uint64_t holders_overlap(struct ring *ring, const struct record *asker, struct record *release)
{
    uint64_t ticks = 0, head = ring_head(ring);
    for (uint64_t position = ring_locate(ring, asker->enter); position < head; position++) {
        const struct record *record = ring_peek(ring, position);
        if (record->enter > asker->leave)
            break;
        uint64_t from = record->posted > asker->enter ? record->posted : asker->enter;
        if (conflicts(record, asker) && record->enter > from && ring_read(ring, position, release))
            ticks += release->enter - from;
    }
    return ticks;
}
