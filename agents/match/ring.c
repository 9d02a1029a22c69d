#include "agents/match/ring.h"

#include "base/alloc.h"
#include "base/hash.h"

enum {
    MARK_BITS = 3,
    REACH = RING_RECORDS - 2 * CALL_RECORDS,
    /* Transfers start in the order of their numbers, but may complete this far out of it. */
    DISORDER = 256,
};

void ring_release(struct ring *ring)
{
    free(ring->marks);
    ring->marks = NULL;
}

uint64_t ring_head(const struct ring *ring)
{
    return atomic_load_explicit(&ring->shared->head, memory_order_acquire);
}

uint64_t ring_tail(const struct ring *ring)
{
    uint64_t head = ring_head(ring);
    return head > REACH ? head - REACH : 0;
}

const struct record *ring_peek(const struct ring *ring, uint64_t position)
{
    return &ring->shared->ring[position % RING_RECORDS];
}

static uint16_t lap_of(uint64_t position)
{
    return (uint16_t)(position / RING_RECORDS << MARK_BITS);
}

bool ring_marked(const struct ring *ring, uint64_t position, enum ring_mark mark)
{
    uint16_t marks = ring->marks ? ring->marks[position % RING_RECORDS] : 0;
    return marks >> MARK_BITS == lap_of(position) >> MARK_BITS && marks & mark;
}

bool ring_mark(struct ring *ring, uint64_t position, enum ring_mark mark)
{
    if (!ring->marks)
        ring->marks = xcalloc(RING_RECORDS, sizeof *ring->marks);
    uint16_t *marks = &ring->marks[position % RING_RECORDS];
    if (*marks >> MARK_BITS != lap_of(position) >> MARK_BITS)
        *marks = lap_of(position);
    bool had = *marks & mark;
    *marks |= mark;
    return had;
}

bool ring_read(struct ring *ring, uint64_t position, struct record *record)
{
    if (position >= ring_head(ring))
        return false;
    *record = *ring_peek(ring, position);
    atomic_thread_fence(memory_order_acquire);
    if (position < ring_tail(ring) || record->site >= ring->shared->site_count ||
        record->site >= SITES)
        return false;
    /* The mark is on the call's first record; one that has it ends the way back. */
    uint64_t first = position, tail = ring_tail(ring);
    while (!ring_mark(ring, first, MARK_COPIED)) {
        if (first <= tail || ring_peek(ring, first)->flags & RECORD_FIRST) {
            ring->examined++;
            break;
        }
        first--;
    }
    return true;
}

uint64_t ring_locate(const struct ring *ring, uint64_t ticks)
{
    uint64_t low = ring_tail(ring), high = ring_head(ring);
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (ring_peek(ring, middle)->leave < ticks)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool in_channel(const struct record *record, const struct wanted *wanted)
{
    return record->comm == wanted->comm && record->kind == wanted->kind &&
           record->flags & wanted->part && record->flags & RECORD_NUMBERED &&
           (wanted->kind == RECORD_COLLECTIVE ||
            (record->peer == wanted->peer &&
             record->tag % TAG_CLASSES == wanted->tag % TAG_CLASSES));
}

static uint64_t channel_of(const struct wanted *wanted)
{
    uint64_t key = hash_add(wanted->comm, wanted->kind);
    if (wanted->kind != RECORD_COLLECTIVE)
        key =
            hash_add(hash_add(key, (uint64_t)wanted->peer), (uint64_t)(wanted->tag % TAG_CLASSES));
    return key;
}

struct scan {
    struct ring *ring;
    struct wanted wanted;
    uint64_t channel;
    struct ring_hint *hint;
    int32_t slack;
    bool backward, forward; /* whether the transfer may still lie that way */
};

/* Returns whether the record is the one, and learns from its number where else to look. */
static bool visit(struct scan *scan, uint64_t position, bool going_back)
{
    const struct record *record = ring_peek(scan->ring, position);
    scan->ring->scanned++;
    if (!in_channel(record, &scan->wanted))
        return false;
    int32_t ahead = (int32_t)(record->number - scan->wanted.number);
    if (ahead <= 0 && (!going_back || !ahead))
        *scan->hint = (struct ring_hint){scan->channel, position, record->number};
    if (ahead < -scan->slack)
        scan->backward = false;
    if (ahead > scan->slack)
        scan->forward = false;
    return ahead == 0;
}

enum search ring_find(struct ring *ring, struct wanted wanted, uint64_t near, uint64_t *resume,
                      struct record *found)
{
    uint64_t channel = channel_of(&wanted), tail = ring_tail(ring), head = ring_head(ring);
    struct scan scan = {.ring = ring,
                        .wanted = wanted,
                        .channel = channel,
                        .hint = &ring->hints[channel % RING_HINTS],
                        .slack = wanted.part == RECORD_ENDS ? DISORDER : 0,
                        .backward = !*resume,
                        .forward = true};
    uint64_t after = *resume ? *resume - 1 : ring_locate(ring, near);
    const struct ring_hint *hint = scan.hint;
    int32_t behind = (int32_t)(wanted.number - hint->number);
    if (hint->channel == channel && hint->position >= tail &&
        (*resume ? behind > scan.slack && hint->position > after : behind >= 0 && behind < 16))
        after = hint->position;
    after = after < tail ? tail : after;

    for (uint64_t before = after;;) {
        scan.backward = scan.backward && before > tail;
        bool ahead = scan.forward && after < head;
        if (!scan.backward && !ahead)
            break;
        uint64_t position;
        if (!(ahead && visit(&scan, position = after++, false)) &&
            !(scan.backward && visit(&scan, position = --before, true)))
            continue;
        /* Two tags of one class that overtake each other swap their numbers. */
        bool same = ring_read(ring, position, found) && in_channel(found, &wanted) &&
                    found->number == wanted.number &&
                    (wanted.kind == RECORD_COLLECTIVE || found->tag == wanted.tag);
        return same ? SEARCH_FOUND : SEARCH_LOST;
    }
    *resume = after + 1;
    return scan.forward ? SEARCH_NOT_YET : SEARCH_LOST;
}
