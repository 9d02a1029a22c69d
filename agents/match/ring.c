#include "agents/match/ring.h"

#include "base/alloc.h"
#include "base/hash.h"

enum {
    MARK_BITS = 3,
    REACH = RING_RECORDS - 2 * CALL_RECORDS,
    NEARBY = 24, /* records on either side of a time, where most partners are */
};

/* Chains of records with like keys, newest first. A link is a position's low bits plus one. */
struct ring_index {
    uint64_t end; /* of the records that are in it */
    uint32_t newest[RING_RECORDS], older[RING_RECORDS];
};

void ring_release(struct ring *ring)
{
    free(ring->marks);
    free(ring->index);
    ring->marks = NULL;
    ring->index = NULL;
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

static bool is_wanted(const struct record *record, const struct wanted *wanted)
{
    return record->number == wanted->number && record->comm == wanted->comm &&
           record->kind == wanted->kind && record->flags & wanted->part &&
           record->flags & RECORD_NUMBERED &&
           (wanted->kind == RECORD_COLLECTIVE ||
            (record->peer == wanted->peer &&
             record->tag % TAG_CLASSES == wanted->tag % TAG_CLASSES));
}

static size_t chain_of(uint8_t kind, uint32_t comm, uint32_t number, int32_t peer, int32_t tag)
{
    uint64_t ends =
        kind == RECORD_COLLECTIVE ? 0 : (uint64_t)peer << 16 | (uint32_t)tag % TAG_CLASSES;
    return hash_add((uint64_t)comm << 32 | number, ends << 2 | kind) % RING_RECORDS;
}

static void extend_index(struct ring *ring)
{
    if (!ring->index)
        ring->index = xcalloc(1, sizeof *ring->index);
    struct ring_index *index = ring->index;
    uint64_t tail = ring_tail(ring), head = ring_head(ring);
    for (uint64_t position = index->end > tail ? index->end : tail; position < head; position++) {
        const struct record *record = ring_peek(ring, position);
        if (!(record->flags & RECORD_NUMBERED))
            continue;
        uint32_t *newest = &index->newest[chain_of(record->kind, record->comm, record->number,
                                                   record->peer, record->tag)];
        index->older[position % RING_RECORDS] = *newest;
        *newest = (uint32_t)position + 1;
    }
    index->end = head;
}

static bool look_up(const struct ring *ring, const struct wanted *wanted, uint64_t *position)
{
    const struct ring_index *index = ring->index;
    uint64_t tail = ring_tail(ring);
    uint32_t link = index->newest[chain_of(wanted->kind, wanted->comm, wanted->number, wanted->peer,
                                           wanted->tag)];
    for (*position = index->end; link; link = index->older[*position % RING_RECORDS]) {
        uint32_t back = (uint32_t)*position + 1 - link;
        if (!back || *position < tail + back)
            break;
        *position -= back;
        if (is_wanted(ring_peek(ring, *position), wanted))
            return true;
    }
    return false;
}

static bool look_nearby(const struct ring *ring, const struct wanted *wanted, uint64_t near,
                        uint64_t *position)
{
    uint64_t middle = ring_locate(ring, near), tail = ring_tail(ring), head = ring_head(ring);
    for (uint64_t distance = 0; distance < NEARBY; distance++) {
        if (middle + distance < head &&
            is_wanted(ring_peek(ring, *position = middle + distance), wanted))
            return true;
        if (middle > tail + distance &&
            is_wanted(ring_peek(ring, *position = middle - distance - 1), wanted))
            return true;
    }
    return false;
}

/* Transfers start in the order of their numbers, so one whose successor is there will not come. Nor
 * is one expected after a whole ring of other calls. */
static bool is_lost(const struct ring *ring, struct wanted wanted, uint64_t near)
{
    uint64_t position, tail = ring_tail(ring);
    wanted.number++;
    return (tail && ring_peek(ring, tail)->enter > near) ||
           (wanted.part == RECORD_STARTS && look_up(ring, &wanted, &position));
}

enum search ring_find(struct ring *ring, struct wanted wanted, uint64_t near, uint64_t *resume,
                      struct record *found)
{
    uint64_t position;
    if (*resume || !look_nearby(ring, &wanted, near, &position)) {
        *resume = 1;
        extend_index(ring);
        if (!look_up(ring, &wanted, &position))
            return is_lost(ring, wanted, near) ? SEARCH_LOST : SEARCH_NOT_YET;
    }
    /* Two tags of one class that overtake each other swap their numbers. */
    bool same = ring_read(ring, position, found) && is_wanted(found, &wanted) &&
                (wanted.kind == RECORD_COLLECTIVE || found->tag == wanted.tag);
    return same ? SEARCH_FOUND : SEARCH_LOST;
}
