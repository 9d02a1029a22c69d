#include "agents/match/patterns.h"

#include "asl_support.h"
#include "base_near.h"

#define MIB 1048576.0
#define LIST(...)                                                                                  \
    ((struct message_list){(const struct message *[]){__VA_ARGS__},                                \
                           COUNT_OF(((const struct message *[]){__VA_ARGS__}))})

static struct asl_program *program;
static struct patterns *patterns;

static int load(void **state)
{
    (void)state;
    const char *paths[] = {"examples/properties/slow_delivery.asl",
                           "testsuite/unit/agents_patterns.asl"};
    char *messages = NULL;
    if (!(program = asl_build(&(struct asl_request){.paths = paths, .path_count = COUNT_OF(paths)},
                              &messages, NULL))) {
        print_error("%s", messages);
        return -1;
    }
    patterns = patterns_create(program);
    return 0;
}

static int unload(void **state)
{
    (void)state;
    patterns_destroy(patterns);
    asl_program_destroy(program);
    return 0;
}

static int pattern(const char *name)
{
    int attribute = asl_find_attribute(program, asl_find_class(program, "MpiSite"), name);
    assert_true(attribute >= 0);
    return program->attributes[attribute].pattern;
}

/* NaN stands for unknown. Returns the cause. */
static const struct event_call *expect(const char *name, const struct event_call *call,
                                       double value)
{
    struct match match = patterns_run(patterns, pattern(name), call, true);
    assert_int_equal(match.known, !isnan(value));
    if (match.known)
        assert_near(match.value, value, 1e-6);
    assert_null(patterns_run(patterns, pattern(name), call, false).cause);
    return match.cause;
}

static const struct event_call early = {.kind = KIND_PointToPoint, .rank = 1, .enter = 2};
static const struct event_call late = {.kind = KIND_PointToPoint, .rank = 2, .enter = 4};
static const struct event_call examined = {
    .kind = KIND_Completion, .enter = 1, .leave = 5, .examined = true};

TEST(a_receipt_sums_the_messages_that_meet_the_condition)
{
    static const struct {
        const struct event_call *second;
        double bytes, value;
    } rows[] = {{&late, MIB, 3 + 1}, {&late, MIB - 1, 3}, {NULL, MIB, NAN}, {NULL, 8, 3}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct event_call call = examined;
        struct message first = {.send = &early, .recv = &call, .bytes = MIB};
        struct message second = {.send = rows[i].second, .recv = &call, .bytes = rows[i].bytes};
        call.own = LIST(&first, &second);
        expect("slow_delivery", &call, rows[i].value);
    }
}

TEST(a_message_counts_only_at_the_end_that_the_pattern_names)
{
    struct event_call call = examined;
    struct message in = {.send = &early, .recv = &call, .posted = 1, .bytes = MIB, .tag = 7};
    struct message out = {.send = &call, .recv = &late, .posted = 3, .bytes = MIB, .tag = 7};
    call.own = LIST(&in, &out);
    expect("slow_delivery", &call, 3);
    expect("unread", &call, 2);

    out.recv = NULL;
    out.posted = NAN;
    expect("slow_delivery", &call, 3);
    expect("unread", &call, NAN);
    out.tag = 8;
    expect("unread", &call, 0);
}

TEST(the_cause_is_that_of_the_largest_value)
{
    struct event_call call = examined;
    struct message quick = {.send = &call, .recv = &early, .posted = 2, .tag = 7};
    struct message slow = {.send = &call, .recv = &late, .posted = 4, .tag = 7};
    call.own = LIST(&quick, &slow, &quick);
    assert_ptr_equal(expect("unread", &call, 1 + 3 + 1), &late);
}

TEST(a_wait_is_unknown_while_one_sender_is)
{
    struct event_call call = examined;
    struct message first = {.send = &early, .recv = &call}, second = {.send = &late, .recv = &call};
    call.incoming = LIST(&first, &second);
    assert_ptr_equal(expect("late_sender", &call, 3), &late);
    second.send = NULL;
    assert_null(expect("late_sender", &call, NAN));
}

TEST(a_collective_is_unknown_without_its_last_member)
{
    struct event_call call = examined;
    struct collective barrier = {.shape = SHAPE_Barrier, .call = &call, .last = &late};
    call.collectives = (const struct collective *[]){&barrier};
    call.collective_count = 1;
    assert_ptr_equal(expect("barrier_wait", &call, 3), &late);
    barrier.last = NULL;
    expect("barrier_wait", &call, NAN);
    expect("late_root", &call, 0);
}

TEST(a_call_without_transfers_adds_nothing)
{
    static const char *const names[] = {"slow_delivery", "unread", "late_sender", "barrier_wait"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_null(expect(names[i], &examined, 0));
}

TEST(a_pattern_needs_only_what_it_reads)
{
    assert_int_equal(patterns_needs(patterns, pattern("slow_delivery")), 0);
    assert_int_equal(patterns_needs(patterns, pattern("late_sender")), 0);
    assert_int_equal(patterns_needs(patterns, pattern("unread")), NEEDS_STARTED);
    assert_int_equal(patterns_needs(patterns, pattern("wrong_order")), NEEDS_LATER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_receipt_sums_the_messages_that_meet_the_condition),
        CASE(a_message_counts_only_at_the_end_that_the_pattern_names),
        CASE(the_cause_is_that_of_the_largest_value),
        CASE(a_wait_is_unknown_while_one_sender_is),
        CASE(a_collective_is_unknown_without_its_last_member),
        CASE(a_call_without_transfers_adds_nothing),
        CASE(a_pattern_needs_only_what_it_reads),
    };
    return cmocka_run_group_tests(tests, load, unload);
}
