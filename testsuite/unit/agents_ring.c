/* Random traffic goes into a probe's ring, and into a plain list that forgets nothing. */
#include "agents/match/ring.h"

#include "asl_support.h"
#include "base/vec.h"

enum { COMMS = 3, PEERS = 3, TAGS = 3, KINDS = 3, CHANNELS = COMMS * PEERS * TAGS * KINDS };
enum { DISORDER = 256, TICKS_APART = 10 };

static struct shared *shared;
static struct ring ring;
static VEC(struct record) written;
static uint32_t numbers[CHANNELS];

static int create_ring(void **state)
{
    (void)state;
    shared = aligned_alloc(_Alignof(struct shared), sizeof *shared);
    memset(shared, 0, sizeof *shared);
    shared->site_count = 1;
    ring = (struct ring){.shared = shared};
    /* Every channel's numbers pass the end of either signed or unsigned integers. */
    for (size_t i = 0; i < CHANNELS; i++)
        numbers[i] = (i % 2 ? UINT32_MAX : INT32_MAX) - (uint32_t)random_below(200);
    return 0;
}

static int destroy_ring(void **state)
{
    (void)state;
    ring_release(&ring);
    free(shared);
    VEC_FREE(written);
    return 0;
}

static uint64_t time_at(uint64_t position)
{
    return (position + 1) * TICKS_APART;
}

static void append(struct record record)
{
    record.leave = time_at(written.count);
    record.enter = record.leave - 1;
    shared->ring[written.count % RING_RECORDS] = record;
    VEC_PUSH(written, record);
    shared->head = written.count;
}

/* A communicator's collectives are one channel, whatever their roots. */
static struct record next_transfer(size_t channel)
{
    struct record record = {.comm = (uint32_t)(channel % COMMS),
                            .peer = (int32_t)(channel / COMMS % PEERS),
                            .tag = (int32_t)(channel / COMMS / PEERS % TAGS),
                            .kind = (uint8_t)(RECORD_SEND + channel / COMMS / PEERS / TAGS),
                            .flags = RECORD_NUMBERED | RECORD_FIRST | RECORD_LAST};
    record.flags |= record.kind == RECORD_RECEIVE ? RECORD_ENDS : RECORD_STARTS;
    record.number =
        numbers[record.kind == RECORD_COLLECTIVE ? CHANNELS - 1 - record.comm : channel]++;
    return record;
}

static size_t channel_of_kind(enum record_kind kind)
{
    return (size_t)(kind - RECORD_SEND) * COMMS * PEERS * TAGS;
}

/* Receives complete in any order. Now and then a transfer is shadowed by a record with the same
 * keys that is its other part, or has no number. */
static void add_burst(void)
{
    struct record burst[DISORDER];
    size_t channel = random_below(CHANNELS);
    size_t count = 1 + random_below(random_below(20) ? 4 : DISORDER);
    for (size_t i = 0; i < count; i++) {
        struct record record = next_transfer(channel);
        size_t at = record.kind == RECORD_RECEIVE ? random_below(i + 1) : i;
        burst[i] = record;
        burst[i] = burst[at];
        burst[at] = record;
    }
    for (size_t i = 0; i < count; i++) {
        struct record shadow = burst[i];
        shadow.flags ^= random_below(2) ? RECORD_NUMBERED : RECORD_STARTS | RECORD_ENDS;
        if (!random_below(4))
            append(shadow);
        burst[i].bytes = 1;
        append(burst[i]);
    }
}

static void add_traffic(size_t records)
{
    for (size_t end = written.count + records; written.count < end;)
        add_burst();
}

/* The position of a transfer, not of a shadow, from `first` on. */
static uint64_t pick_transfer(uint64_t first, uint64_t end)
{
    uint64_t position = first + random_below(end - first);
    return position + !written.items[position].bytes;
}

static struct wanted wanted_for(struct record record)
{
    return (struct wanted){record.kind, record.flags & (RECORD_STARTS | RECORD_ENDS),
                           record.comm, record.number,
                           record.peer, record.tag};
}

static enum search find(struct record record, uint64_t near, uint64_t *resume)
{
    struct record found;
    enum search search = ring_find(&ring, wanted_for(record), near, resume, &found);
    if (search == SEARCH_FOUND)
        assert_memory_equal(&found, &record, sizeof record);
    return search;
}

static void assert_found(uint64_t position, uint64_t near)
{
    assert_int_equal(find(written.items[position], near, &(uint64_t){0}), SEARCH_FOUND);
}

TEST(a_transfer_in_reach_is_found_from_nearby)
{
    while (written.count < 2 * (size_t)RING_RECORDS) {
        add_traffic(2000);
        for (int i = 0; i < 20; i++) {
            uint64_t position = pick_transfer(ring_tail(&ring), written.count);
            assert_found(position, time_at(position + random_below(200)) - random_below(10));
        }
    }
}

TEST(a_transfer_in_reach_is_found_from_afar)
{
    add_traffic(RING_RECORDS + RING_RECORDS / 2);
    uint64_t tail = ring_tail(&ring), head = written.count;
    const uint64_t starts[] = {0, time_at(tail), time_at((tail + head) / 2), UINT64_MAX};
    for (size_t i = 0; i < 10 * COUNT_OF(starts); i++) {
        uint64_t near = starts[i % COUNT_OF(starts)];
        assert_found(pick_transfer(tail, head), near);
        assert_found(i % 3 ? head - 1 : pick_transfer(tail, tail + 1), near);
    }
}

TEST(transfers_are_found_one_after_the_other)
{
    add_traffic(5000);
    for (uint64_t position = 0; position < written.count; position++)
        if (written.items[position].bytes)
            assert_found(position, time_at(position));
}

TEST(an_overwritten_transfer_is_lost)
{
    add_traffic(2 * (size_t)RING_RECORDS);
    for (int i = 0; i < 20; i++) {
        uint64_t position = pick_transfer(0, RING_RECORDS / 2);
        struct record record = written.items[position];
        assert_int_equal(find(record, record.leave, &(uint64_t){0}), SEARCH_LOST);
        assert_false(ring_read(&ring, position, &record));
    }
}

/* The ring's head is held back, and then moves on in steps while several searches wait. */
TEST(a_resumed_search_finds_a_transfer_once_it_is_written)
{
    enum { SEARCHES = 16, AHEAD = 4000 };
    add_traffic(RING_RECORDS - 3 * AHEAD);
    for (int round = 0; round < 6; round++) {
        uint64_t head = written.count, positions[SEARCHES], resumes[SEARCHES] = {0};
        add_traffic(AHEAD);
        for (size_t i = 0; i < SEARCHES; i++)
            positions[i] = pick_transfer(head, written.count);
        for (size_t open = SEARCHES; open; head += random_below(400)) {
            shared->head = head < written.count ? head : written.count;
            for (size_t i = 0; i < SEARCHES; i++) {
                if (!positions[i])
                    continue;
                bool there = positions[i] < shared->head;
                assert_int_equal(find(written.items[positions[i]], time_at(head), &resumes[i]),
                                 there ? SEARCH_FOUND : SEARCH_NOT_YET);
                positions[i] = there ? 0 : positions[i];
                open -= there;
            }
        }
    }
}

TEST(a_resumed_search_finds_what_has_come_since)
{
    add_traffic(5000);
    struct record coming = next_transfer(channel_of_kind(RECORD_RECEIVE));
    uint64_t resume = 0, head = written.count;
    assert_int_equal(find(coming, 0, &resume), SEARCH_NOT_YET);
    append((struct record){0});
    append(coming);
    assert_int_equal(find(written.items[head + 1], 0, &resume), SEARCH_FOUND);
}

TEST(another_tag_of_the_same_class_is_no_partner)
{
    append(next_transfer(channel_of_kind(RECORD_SEND)));
    struct record other = written.items[0];
    other.tag += TAG_CLASSES;
    assert_int_equal(find(other, 0, &(uint64_t){0}), SEARCH_LOST);
    assert_found(0, 0);
}

TEST(a_time_is_located_within_the_ring)
{
    add_traffic(RING_RECORDS + 1000);
    uint64_t tail = ring_tail(&ring);
    assert_int_equal(ring_locate(&ring, 0), tail);
    assert_int_equal(ring_locate(&ring, UINT64_MAX), written.count);
    for (int i = 0; i < 200; i++) {
        uint64_t position = tail + random_below(written.count - tail);
        assert_int_equal(ring_locate(&ring, time_at(position) - random_below(TICKS_APART)),
                         position);
    }
}

TEST(a_mark_does_not_outlive_its_record)
{
    assert_false(ring_mark(&ring, 5, MARK_LONG));
    assert_true(ring_mark(&ring, 5, MARK_LONG));
    assert_false(ring_marked(&ring, 5, MARK_BLAMED));
    assert_false(ring_marked(&ring, 5 + RING_RECORDS, MARK_LONG));
    assert_false(ring_mark(&ring, 5 + RING_RECORDS, MARK_LONG));
}

TEST(a_call_is_counted_once_however_it_is_read)
{
    static const uint8_t flags[] = {RECORD_FIRST, 0, RECORD_LAST, RECORD_FIRST | RECORD_LAST};
    static const struct {
        uint64_t position, examined;
    } reads[] = {{1, 1}, {2, 1}, {0, 1}, {3, 2}, {3, 2}};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        append((struct record){.flags = flags[i]});
    struct record record;
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        assert_true(ring_read(&ring, reads[i].position, &record));
        assert_int_equal(ring.examined, reads[i].examined);
    }
    assert_false(ring_read(&ring, COUNT_OF(flags), &record));
}

#define RING_CASE(name) cmocka_unit_test_setup_teardown(name, create_ring, destroy_ring)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RING_CASE(a_transfer_in_reach_is_found_from_nearby),
        RING_CASE(a_transfer_in_reach_is_found_from_afar),
        RING_CASE(transfers_are_found_one_after_the_other),
        RING_CASE(an_overwritten_transfer_is_lost),
        RING_CASE(a_resumed_search_finds_a_transfer_once_it_is_written),
        RING_CASE(a_resumed_search_finds_what_has_come_since),
        RING_CASE(another_tag_of_the_same_class_is_no_partner),
        RING_CASE(a_time_is_located_within_the_ring),
        RING_CASE(a_mark_does_not_outlive_its_record),
        RING_CASE(a_call_is_counted_once_however_it_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
