/* The library's wait patterns on made-up events. Times are in seconds. */
#include "asl_support.h"

#define NO_MATCH (-1) /* the pattern's condition is false */

static struct asl_program *library;

static struct object *new_call(const char *kind, double enter, double leave)
{
    static const char *const sets[] = {"incoming", "outgoing", "collectives", "later"};
    struct object *call = new_object(library, "Call");
    put_member(call, "kind", "CallKind", kind);
    put(call, "enter", asl_number(enter));
    put(call, "leave", asl_number(leave));
    put(call, "transfers", asl_number(1));
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        put_set(call, sets[i], NULL, 0);
    return call;
}

static struct asl_value partner(double enter)
{
    return isnan(enter) ? ASL_UNKNOWN : asl_object(new_call("PointToPoint", enter, enter + 1));
}

/* One message for each time that is not 0, at which its `half` starts; NaN if it is unmatched. */
static void put_messages(struct object *call, const char *set, const char *half,
                         const double times[2])
{
    struct object *messages[2];
    size_t count = 0;
    for (; count < 2 && times[count] != 0; count++) {
        messages[count] = new_object(library, "Message");
        put(messages[count], half, partner(times[count]));
        if (!strcmp(half, "recv"))
            put(messages[count], "posted", asl_number(times[count]));
    }
    put_set(call, set, messages, count);
}

static double number_or_nan(struct asl_value value)
{
    return value.known ? value.number : NAN;
}

static bool same(double a, double b)
{
    return isnan(a) ? isnan(b) : fabs(a - b) < 1e-12;
}

/* `cause` is when the call to blame was entered, or 0 not to check it. */
static void assert_wait(size_t row, const char *name, const struct object *event,
                        const struct object *call, double wait, double cause)
{
    int attribute = asl_find_attribute(library, asl_find_class(library, "MpiSite"), name);
    assert_true(attribute >= 0);
    const struct asl_pattern *pattern = &library->patterns[library->attributes[attribute].pattern];
    assert_int_equal(pattern->subject, event->class);
    assert_ptr_equal(evaluate(&pattern->at, event).object, call);
    double holds = number_or_nan(evaluate(&pattern->condition, event));
    double value = holds == 0 ? NO_MATCH : holds * number_or_nan(evaluate(&pattern->value, event));
    if (!same(value, wait))
        fail_msg("row %zu: %s is %g, not %g", row, name, value, wait);
    if (cause == 0)
        return;
    struct asl_value blamed = evaluate(&pattern->cause, event);
    assert_true(blamed.known);
    const struct object *late = blamed.object;
    assert_true(late->values[asl_find_attribute(library, late->class, "enter")].number == cause);
}

/* The call runs from 10 to 20. */
TEST(messages_are_waited_for)
{
    static const struct {
        const char *pattern, *kind;
        double sent[2], posted[2], later[2];
        double wait, cause;
    } rows[] = {
        {"late_sender", "PointToPoint", .sent = {14}, .wait = 4, .cause = 14},
        {"late_sender", "PointToPoint", .sent = {3}, .wait = 0},
        {"late_sender", "PointToPoint", .sent = {25}, .wait = 10},
        {"late_sender", "Completion", .sent = {17, 14}, .wait = 7, .cause = 17},
        {"late_sender", "Completion", .sent = {17, NAN}, .wait = NAN},
        {"late_sender", "PointToPoint", .posted = {14}, .wait = NO_MATCH},
        {"late_sender", "Poll", .sent = {14}, .wait = NO_MATCH},
        {"wrong_order", "PointToPoint", .sent = {14}, .later = {16, 12}, .wait = 4},
        {"wrong_order", "PointToPoint", .sent = {14}, .later = {16}, .wait = NO_MATCH},
        {"wrong_order", "PointToPoint", .sent = {5}, .later = {2}, .wait = NO_MATCH},
        {"late_receiver", "PointToPoint", .posted = {16}, .wait = 6, .cause = 16},
        {"late_receiver", "PointToPoint", .posted = {4}, .wait = 0},
        {"late_receiver", "PointToPoint", .posted = {21}, .wait = 0},
        {"late_receiver", "Completion", .posted = {21, 13}, .wait = 3, .cause = 13},
        {"late_receiver", "PointToPoint", .sent = {14}, .posted = {16}, .wait = 2},
        {"late_receiver", "PointToPoint", .sent = {18}, .posted = {16}, .wait = 0},
        {"late_receiver", "PointToPoint", .posted = {NAN}, .wait = NAN},
        {"polling_wait", "Poll", .sent = {14}, .wait = 4, .cause = 14},
        {"polling_wait", "Poll", .posted = {15}, .wait = 5, .cause = 15},
        {"waiting", "PointToPoint", .sent = {14}, .posted = {16}, .wait = 6},
        {"waiting", "PointToPoint", .wait = 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct object *call = new_call(rows[i].kind, 10, 20);
        put_messages(call, "incoming", "send", rows[i].sent);
        put_messages(call, "outgoing", "recv", rows[i].posted);
        put_messages(call, "later", "send", rows[i].later);
        assert_wait(i, rows[i].pattern, call, call, rows[i].wait, rows[i].cause);
    }
}

/* With `root` 0, the member is itself the root. */
static struct object *new_collective(struct object *call, const char *shape, double root,
                                     double last)
{
    struct object *collective = new_object(library, "Collective");
    put_member(collective, "shape", "Shape", shape);
    put(collective, "call", asl_object(call));
    put(collective, "is_root", asl_number(root == 0));
    put(collective, "root", root == 0 ? asl_object(call) : partner(root));
    put(collective, "last", partner(last));
    return collective;
}

/* The call runs from 10 to 20. Each row matches its own pattern and none of the others. */
TEST(collectives_are_waited_for)
{
    static const char *const patterns[] = {"barrier_wait", "finalize_wait", "collective_wait",
                                           "late_root",    "early_reduce",  "early_scan"};
    static const struct {
        const char *pattern, *kind, *shape;
        double root, last, wait, cause;
    } rows[] = {
        {"barrier_wait", "Group", "Barrier", NAN, 17, 7, 17},
        {"barrier_wait", "Group", "Barrier", NAN, 10, 0, 0},
        {"finalize_wait", "Teardown", "Barrier", NAN, 17, 7, 17},
        {"collective_wait", "Group", "AllToAll", NAN, 13, 3, 13},
        {"collective_wait", "Group", "AllToAll", NAN, 23, 10, 23},
        {"collective_wait", "Completion", "AllToAll", NAN, 6, 0, 0},
        {"collective_wait", "Group", "Neighbours", NAN, 13, 3, 13},
        {"late_root", "Group", "FromRoot", 12, 19, 2, 12},
        {"late_root", "Group", "FromRoot", 0, 19, 0, 0},
        {"early_reduce", "Group", "ToRoot", 0, 18, 8, 18},
        {"none", "Group", "ToRoot", 15, 18, 0, 0},
        {"early_scan", "Group", "Scan", NAN, 11, 1, 11},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct object *call = new_call(rows[i].kind, 10, 20);
        struct object *collective = new_collective(call, rows[i].shape, rows[i].root, rows[i].last);
        put_set(call, "collectives", &collective, 1);
        for (size_t p = 0; p < COUNT_OF(patterns); p++) {
            bool own = !strcmp(patterns[p], rows[i].pattern);
            assert_wait(i, patterns[p], collective, call, own ? rows[i].wait : NO_MATCH,
                        own ? rows[i].cause : 0);
        }
        assert_wait(i, "waiting", call, call, rows[i].wait, 0);
    }
}

TEST(a_call_that_completes_two_collectives_waits_once)
{
    struct object *call = new_call("Completion", 10, 20);
    struct object *both[] = {new_collective(call, "Barrier", NAN, 13),
                             new_collective(call, "AllToAll", NAN, 16)};
    put_set(call, "collectives", both, COUNT_OF(both));
    assert_wait(0, "barrier_wait", both[0], call, NO_MATCH, 0);
    assert_wait(1, "collective_wait", both[1], call, 6, 16);
    assert_wait(2, "waiting", call, call, 6, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(messages_are_waited_for),
                                       CASE(collectives_are_waited_for),
                                       CASE(a_call_that_completes_two_collectives_waits_once)};
    library = load_library(NULL);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    asl_program_destroy(library);
    return failures;
}
