/* Seeded: random x86-64 functions with a loop give the same results with a detour as without, and
 * its count is exact. */
#include "agents/node/detour.h"
#include "agents/wire/entries.h"
#include "base/hash.h"
#include "base_support.h"

#include <string.h>
#include <sys/mman.h>

enum {
    ROOM = 1 << 16,
    CONSTANT = 0x1000,
    POINTER = 0x1008,
    SHADOW = 0x2000,
    ROUNDS = 3000,
    CALLS = 8,
    COUNTER = 3
};

static uint64_t counts[ENTRY_STRIPES][ENTRY_COUNTERS];

static unsigned random_below(unsigned limit)
{
    static uint64_t drawn;
    return (unsigned)(hash_add(7, ++drawn) % limit);
}

#define PUT(code, ...) bytes_put(code, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

/* All work is on %eax. */
static void put_work(struct bytes *code, unsigned most)
{
    for (unsigned left = random_below(most + 1); left > 0; left--) {
        unsigned choice = random_below(5);
        uint32_t distance = CONSTANT - (uint32_t)code->size - 6;
        if (choice == 0)
            PUT(code, 0x90); /* nop */
        else if (choice == 1)
            PUT(code, 0x01, 0xf8); /* add %edi, %eax */
        else if (choice == 2)
            PUT(code, 0x6b, 0xc0, 3); /* imul $3, %eax, %eax */
        else if (choice == 3)
            PUT(code, 0xa8, 1, 0x74, 2, 0xff, 0xc0); /* test $1, %al; je over; inc %eax */
        else
            PUT(code, 0x33, 0x05, distance & 0xff, distance >> 8, 0,
                0); /* xor CONSTANT(%rip), %eax */
    }
}

/* int f(int turns): the loop is entered from above, or by a jump to its test at the bottom. The
 * flags and the red zone are in use meanwhile. */
static void put_function(struct bytes *code, size_t *head, size_t *tail)
{
    PUT(code, 0x89, 0xf8); /* mov %edi, %eax */
    put_work(code, 3);
    PUT(code, 0x89, 0x44, 0x24, 0xf8, 0x83, 0xff, 4); /* mov %eax, -8(%rsp); cmp $4, %edi */
    size_t jump = random_below(2) ? code->size + 1 : 0;
    if (jump)
        PUT(code, random_below(2) ? 0xeb : 0x72, 0); /* jmp or jb */
    *head = code->size;
    PUT(code, 0x83, 0xd0, 0); /* adc $0, %eax */
    put_work(code, 4);
    if (jump)
        code->data[jump] = (uint8_t)(code->size - jump - 1);
    PUT(code, 0xff, 0xcf); /* dec %edi */
    *tail = code->size;
    PUT(code, 0x7f, (uint8_t)(*head - code->size - 2)); /* jg */
    PUT(code, 0x03, 0x44, 0x24, 0xf8, 0xc3);            /* add -8(%rsp), %eax; ret */
}

static uint64_t run_all(const uint8_t *memory)
{
    uint64_t digest = 0;
    for (int turns = 0; turns < CALLS; turns++)
        digest = hash_add(digest, ((uint32_t(*)(int))memory)(turns));
    return digest;
}

static const char *plan(struct detours *detours, const uint8_t *memory, size_t size, size_t head,
                        size_t tail)
{
    instruction_list function = {0};
    assert_true(instructions_decode(memory, size, (uint64_t)memory, &function));
    size_t first = 0, last = 0;
    for (size_t i = 0; i < function.count; i++) {
        first = function.items[i].bytes == memory + head ? i : first;
        last = function.items[i].bytes == memory + tail ? i : last;
    }
    const char *refusal = random_below(2) ? detour_loop(detours, &function, first, last, COUNTER)
                                          : detour_function(detours, &function, 0, COUNTER);
    VEC_FREE(function);
    return refusal;
}

TEST(a_detour_changes_nothing_and_counts_every_entry)
{
#ifndef __x86_64__
    skip(); /* it runs x86-64 code */
#endif
    uint8_t *memory =
        mmap(NULL, ROOM, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED);
    memcpy(memory + CONSTANT, "salt", 5);
    memcpy(memory + POINTER, &(void *){counts}, sizeof(void *));
    int diverted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct bytes code = {0};
        size_t head, tail;
        put_function(&code, &head, &tail);
        memcpy(memory, code.data, code.size);
        uint64_t plain = run_all(memory), counted = 0;
        struct detours detours = {.start = (uint64_t)memory + SHADOW,
                                  .pointer = (uint64_t)memory + POINTER};
        if (!plan(&detours, memory, code.size, head, tail)) {
            memcpy(memory + SHADOW, detours.code.data, detours.code.size);
            VEC_EACH (diversion, detours.diversions)
                detour_jump_bytes(*diversion, (uint8_t *)diversion->from);
            assert_int_equal(run_all(memory), plain);
            for (int stripe = 0; stripe < ENTRY_STRIPES; stripe++) {
                counted += counts[stripe][COUNTER];
                counts[stripe][COUNTER] = 0;
            }
            assert_int_equal(counted, CALLS);
            diverted++;
        }
        detours_free(&detours);
        bytes_free(&code);
    }
    assert_true(diverted > ROUNDS * 9 / 10);
    munmap(memory, ROOM);
}

TEST(data_out_of_reach_are_refused)
{
    static const uint8_t code[] = {0x8b, 0x05, 0,   0,
                                   0,    0x70, 0xc3}; /* mov 0x70000000(%rip), %eax; ret */
    instruction_list function = {0};
    assert_true(instructions_decode(code, sizeof code, 1UL << 40, &function));
    struct detours near = {.start = (1UL << 40) - (1UL << 24)},
                   far = {.start = (1UL << 40) - (1UL << 30)};
    assert_null(detour_function(&near, &function, 0, COUNTER));
    assert_non_null(detour_function(&far, &function, 0, COUNTER));
    assert_int_equal(far.diversions.count, 0);
    detours_free(&near);
    VEC_FREE(function);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_detour_changes_nothing_and_counts_every_entry),
        cmocka_unit_test(data_out_of_reach_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
