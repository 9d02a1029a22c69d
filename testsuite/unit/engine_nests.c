/* Finding loops in machine code. */
#include "engine/nests.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define NOP "\x90"
#define CALL "\xff\xd0"
#define RET "\xc3"
#define JNE(distance) "\x75" distance
#define CODE(text) text, sizeof(text) - 1

/* `times` has a digit for each instruction. A role is '.', or the first letter of its name. */
static const struct {
    const char *code;
    size_t size;
    const char *times, *roles;
} cases[] = {
    {CODE(NOP NOP RET), "090", "..."},
    {CODE(NOP NOP JNE("\xfd") RET), "0910", "eii."},
    /* The outer loop belongs to the nest, unless it has another loop that takes much. */
    {CODE(NOP NOP NOP JNE("\xfd") JNE("\xfa") RET), "009900", "eoiio."},
    {CODE(NOP NOP NOP JNE("\xfd") NOP JNE("\xfd") JNE("\xf7") RET), "00908000", ".eii...."},
    /* With work on both branches back, it is one loop that has a branch inside. */
    {CODE(NOP NOP NOP JNE("\xfd") JNE("\xfa") RET), "089080", "eiiii."},
    /* A call in every iteration leaves no loop; one that is branched around is left out. */
    {CODE(NOP NOP CALL JNE("\xfb") RET), "09000", "....."},
    {CODE(NOP NOP JNE("\x02") CALL JNE("\xf9") RET), "091010", "eiiei."},
};

static void finds_the_nests(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        instruction_list function = {0};
        instructions_decode((const uint8_t *)cases[i].code, cases[i].size, 0x1000, &function);
        assert_int_equal(function.count, strlen(cases[i].times));
        double seconds[16];
        uint8_t roles[16] = {0};
        char found[16] = "";
        for (size_t k = 0; k < function.count; k++)
            seconds[k] = cases[i].times[k] - '0';
        nest_find(&function, seconds, strcspn(cases[i].times, "9"), 100, roles);
        for (size_t k = 0; k < function.count; k++)
            found[k] = ".eoi"[roles[k]];
        assert_string_equal(found, cases[i].roles);
        VEC_FREE(function);
    }
}

int main(void)
{
#if defined(__x86_64__)
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_the_nests)};
    return cmocka_run_group_tests(tests, NULL, NULL);
#else
    (void)finds_the_nests; /* only x86-64 is decoded */
    return 0;
#endif
}
