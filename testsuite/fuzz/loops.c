/* The input is a function's machine code. Its last two bytes say which instruction is hot. */
#include "agents/lab/body.h"
#include "engine/nests.h"
#include "testsuite/fuzz/fuzz.h"

#include <string.h>

enum { START = 0x1000 };

static void slice(const instruction_list *function, const uint8_t *roles, long head)
{
    static struct study study;
    if (!nest_copy(function, roles, head, &study))
        return;
    struct body body = {0};
    struct error error;
    body_decode(&body, &study, &error);
    body_free(&body);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    instruction_list function = {0};
    if (size > 2)
        instructions_decode(data, size - 2, START, &function);
    if (!function.count)
        return 0;
    instructions_loop(&function);
    instructions_look_unoptimised(&function);
    size_t hot = (size_t)(data[size - 2] << 8 | data[size - 1]) % function.count;
    REQUIRE(nest_index(&function, function.items[hot].address) == (long)hot);
    double *seconds = xcalloc(function.count, sizeof *seconds);
    uint8_t *roles = xcalloc(function.count, sizeof *roles);
    for (size_t i = 0; i < function.count; i++)
        seconds[i] = i == hot ? 1000 : data[i] % 8;
    long head = nest_find(&function, seconds, hot, MOST_CODE, roles);
    if (head >= 0) {
        REQUIRE(roles[head] == NEST_INNER && roles[hot] == NEST_INNER);
        slice(&function, roles, head);
    }
    free(seconds);
    free(roles);
    VEC_FREE(function);
    return 0;
}
