#include "agents/wire/file_link.h"

#include "agents/wire/contact.h"
#include "agents/wire/spool.h"
#include "asl_support.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { AGENT, ENGINE, SIDES };

static char folder[64];
static struct file_link links[SIDES];
static int sockets[SIDES];

static int connect_both(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/sounder-unit-XXXXXX");
    assert_non_null(mkdtemp(folder));
    for (int side = 0; side < SIDES; side++) {
        sockets[side] = file_link_start(&links[side], PRINT("%s/one", folder), side == ENGINE);
        assert_true(sockets[side] >= 0);
    }
    return 0;
}

static int close_both(void **state)
{
    for (int side = 0; side < SIDES; side++) {
        file_link_close(&links[side]);
        close(sockets[side]);
    }
    return rmdir(folder) + free_memory(state);
}

static uint8_t byte_at(size_t position, int side)
{
    return (uint8_t)(position % 251 + position / 251 + (size_t)side);
}

TEST(bytes_arrive_in_order_however_the_sides_take_turns)
{
    enum { TOTAL = 3 << 20 };
    static uint8_t data[200000];
    size_t sent[SIDES] = {0}, received[SIDES] = {0};
    for (int turn = 0; received[AGENT] < TOTAL || received[ENGINE] < TOTAL; turn++) {
        assert_true(turn < 100000);
        int side = (int)random_below(SIDES);
        size_t size = 1 + (random_below(sizeof data) >> random_below(12)), action = random_below(3);
        if (action == 0) {
            assert_true(file_link_pump(&links[side]));
        } else if (action == 1) {
            for (size_t i = 0; i < size; i++)
                data[i] = byte_at(sent[side] + i, side);
            ssize_t taken = sent[side] < TOTAL ? write(sockets[side], data, size) : 0;
            sent[side] += taken > 0 ? (size_t)taken : 0;
        } else {
            for (ssize_t i = 0, got = read(sockets[side], data, size); i < got; i++)
                if (data[i] != byte_at(received[side]++, !side))
                    fail_msg("byte %zu is wrong", received[side] - 1);
        }
    }
}

/* As NFS may show a file's new size before its new data. */
TEST(a_chunk_is_passed_on_only_when_all_of_it_is_there)
{
    struct bytes chunk = {0};
    spool_put_chunk(&chunk, (struct reader){.data = (const uint8_t *)"abc", .size = sizeof "abc"});
    int file = open(links[ENGINE].inbox, O_WRONLY);
    char got[8] = "";
    assert_int_equal(ftruncate(file, (off_t)chunk.size), 0);
    for (size_t i = 0; i < chunk.size - 1; i++) {
        assert_true(file_link_pump(&links[ENGINE]));
        assert_int_equal(read(sockets[ENGINE], got, sizeof got), -1);
        assert_int_equal(write(file, chunk.data + i, 1), 1);
    }
    assert_true(file_link_pump(&links[ENGINE]));
    assert_int_equal(read(sockets[ENGINE], got, sizeof got), 3);
    assert_string_equal(got, "abc");
    close(file);
    bytes_free(&chunk);
}

TEST(one_side_s_end_is_the_other_s)
{
    shutdown(sockets[ENGINE], SHUT_WR);
    assert_false(file_link_pump(&links[ENGINE]));
    assert_true(file_link_pump(&links[AGENT]));
    file_link_close(&links[ENGINE]);
    assert_false(file_link_pump(&links[AGENT]));
}

TEST(a_folder_that_others_can_write_to_is_not_used)
{
    int opened = file_link_open_folder(folder);
    assert_true(opened >= 0);
    close(opened);
    assert_int_equal(chmod(folder, 0770), 0);
    assert_int_equal(file_link_open_folder(folder), -1);
}

#define LINK_CASE(name) cmocka_unit_test_setup_teardown(name, connect_both, close_both)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LINK_CASE(bytes_arrive_in_order_however_the_sides_take_turns),
        LINK_CASE(a_chunk_is_passed_on_only_when_all_of_it_is_there),
        LINK_CASE(one_side_s_end_is_the_other_s),
        LINK_CASE(a_folder_that_others_can_write_to_is_not_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
