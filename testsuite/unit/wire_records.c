#include "agents/wire/wire.h"

#include "asl_support.h"

#include <sys/socket.h>
#include <unistd.h>

static uint64_t random_uint(void)
{
    uint64_t bits = random_below(8) ? random_below(SIZE_MAX) : UINT64_MAX;
    return bits >> random_below(64);
}

static int64_t random_int(void)
{
    return (int64_t)(random_below(2) ? random_uint() : ~random_uint());
}

static double random_real(void)
{
    static const double special[] = {0, -0.0, NAN, INFINITY, 5e-324};
    return random_below(4) ? (double)random_int() / 7 : special[random_below(COUNT_OF(special))];
}

static struct reader random_blob(void)
{
    size_t size = random_below(random_below(4) ? 4 : 300);
    uint8_t *data = arena_alloc(&memory, size + 1);
    for (size_t i = 0; i < size; i++)
        data[i] = (uint8_t)random_below(256);
    return (struct reader){.data = data, .size = size};
}

static const char *random_text(void)
{
    return random_below(8) ? (const char *)random_blob().data : NULL;
}

#define same_uint(a, b) assert_int_equal(a, b)
#define same_int(a, b) assert_int_equal(a, b)

static void same_real(double a, double b)
{
    assert_memory_equal(&a, &b, sizeof a);
}

static void same_text(const char *a, const char *b)
{
    assert_int_equal(!a, !b);
    if (a)
        assert_string_equal(a, b);
}

static void same_blob(struct reader a, struct reader b)
{
    assert_int_equal(a.size, b.size);
    assert_memory_equal(a.data, b.data, a.size);
}

#define FIELD(type, name) record->name = random_##type();
#define WIRE(name, fields)                                                                         \
    static const void *put_##name(struct link *link)                                               \
    {                                                                                              \
        struct wire_##name *record = arena_alloc(&memory, sizeof *record);                         \
        fields wire_put_##name(link, record);                                                      \
        return record;                                                                             \
    }
#include "agents/wire/records.def"

// NOLINTBEGIN(bugprone-macro-parentheses): the fields are statements
#define FIELD(type, name) same_##type(got.name, sent->name);
#define WIRE(name, fields)                                                                         \
    static bool get_##name(struct reader frame, const void *record)                                \
    {                                                                                              \
        const struct wire_##name *sent = record;                                                   \
        struct wire_##name got;                                                                    \
        if (!wire_get_##name(frame, &got))                                                         \
            return false;                                                                          \
        fields return true;                                                                        \
    }
#include "agents/wire/records.def"
// NOLINTEND(bugprone-macro-parentheses)

/* By type: `put` queues a random record, and `get` fails the test if it decodes another. */
static const struct {
    const void *(*put)(struct link *link);
    bool (*get)(struct reader frame, const void *record);
} types[] = {
#define WIRE(name, fields) {put_##name, get_##name},
#include "agents/wire/records.def"
};

static struct link sender, receiver;
static enum wire_type type;
static struct reader frame;

static int connect_links(void **state)
{
    (void)state;
    int sockets[2] = {-1, -1}, status = socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    sender = (struct link){.socket = sockets[0]};
    receiver = (struct link){.socket = sockets[1]};
    return status;
}

static int close_links(void **state)
{
    link_close(&sender);
    link_close(&receiver);
    return free_memory(state);
}

static void deliver(size_t size)
{
    size = size < sender.out.size ? size : sender.out.size;
    assert_int_equal(write(sender.socket, sender.out.data, size), size);
    bytes_drop(&sender.out, size);
    link_receive(&receiver);
}

static bool next_frame(void)
{
    return link_next(&receiver, WIRE_LIMIT, &type, &frame);
}

TEST(records_arrive_whole_in_any_chunks)
{
    static const size_t largest_chunks[] = {1, 7, 100, 5000};
    const void *sent[10 * COUNT_OF(types)];
    for (size_t round = 0; round < COUNT_OF(largest_chunks); round++) {
        for (size_t i = 0; i < COUNT_OF(sent); i++)
            sent[i] = types[i % COUNT_OF(types)].put(&sender);
        size_t got = 0;
        while (sender.out.size) {
            deliver(1 + random_below(largest_chunks[round]));
            for (; got < COUNT_OF(sent) && next_frame(); got++) {
                assert_int_equal(type, got % COUNT_OF(types));
                assert_true(types[type].get(frame, sent[got]));
            }
        }
        assert_int_equal(got, COUNT_OF(sent));
        assert_false(next_frame() || receiver.broken);
    }
}

TEST(a_record_larger_than_the_socket_never_blocks)
{
    enum { SIZE = 3 << 20 };
    uint8_t *data = arena_alloc(&memory, SIZE);
    for (size_t i = 0; i < SIZE; i += 1009)
        data[i] = (uint8_t)i;
    struct wire_answer answer = {3, .body = {.data = data, .size = SIZE}};
    wire_put_answer(&sender, &answer);
    while (sender.out.size) {
        assert_false(next_frame());
        link_flush(&sender);
        link_flush(&sender);
        link_receive(&receiver);
        assert_false(sender.broken || receiver.broken);
    }
    assert_true(next_frame() && get_answer(frame, &answer));
}

TEST(a_frame_that_is_too_short_or_too_long_is_refused)
{
    for (size_t i = 0; i < 5 * COUNT_OF(types); i++) {
        const void *sent = types[i % COUNT_OF(types)].put(&sender);
        deliver(SIZE_MAX);
        assert_true(next_frame());
        for (size_t size = 0; size <= frame.size + 1; size++) {
            uint8_t *exact = xcalloc(1, size); /* for the sanitizer to see a read beyond it */
            memcpy(exact, frame.data, size < frame.size ? size : frame.size);
            bool taken = types[type].get((struct reader){.data = exact, .size = size}, sent);
            free(exact);
            assert_int_equal(taken, size == frame.size);
        }
    }
}

TEST(a_frame_past_the_limit_breaks_the_link_before_it_has_arrived)
{
    enum { HEADER = 5 };
    wire_put_ping(&sender, &(struct wire_ping){1});
    size_t size = sender.out.size - HEADER;
    deliver(HEADER);
    assert_false(link_next(&receiver, size, &type, &frame) || receiver.broken);
    assert_false(link_next(&receiver, size - 1, &type, &frame));
    assert_true(receiver.broken);
}

TEST(a_sender_that_dies_leaves_its_whole_records)
{
    const void *sent = put_value(&sender);
    put_value(&sender);
    deliver(sender.out.size - 1);
    link_close(&sender);
    link_receive(&receiver);
    assert_true(receiver.broken);
    assert_true(next_frame() && get_value(frame, sent));
    assert_false(next_frame());
}

TEST(sending_to_a_dead_receiver_breaks_the_link_and_queues_no_more)
{
    link_close(&receiver);
    put_value(&sender);
    link_flush(&sender);
    assert_true(sender.broken);
    put_value(&sender);
    assert_int_equal(sender.out.size, 0);
}

#define LINK_CASE(name) cmocka_unit_test_setup_teardown(name, connect_links, close_links)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LINK_CASE(records_arrive_whole_in_any_chunks),
        LINK_CASE(a_record_larger_than_the_socket_never_blocks),
        LINK_CASE(a_frame_that_is_too_short_or_too_long_is_refused),
        LINK_CASE(a_frame_past_the_limit_breaks_the_link_before_it_has_arrived),
        LINK_CASE(a_sender_that_dies_leaves_its_whole_records),
        LINK_CASE(sending_to_a_dead_receiver_breaks_the_link_and_queues_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
