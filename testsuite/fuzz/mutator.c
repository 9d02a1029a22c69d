/* Changes a stream of wire records one record at a time, and mends that record's size. Most blind
 * changes would end the stream where they fall. */
#include "agents/wire/wire.h"
#include "base/hash.h"

#include <endian.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

enum { HEADER = 5, GROWTH = 16 };
enum change { BLIND, DROP, REPEAT, RETYPE, RESIZE, EXTREME, CHANGES = 10 }; /* the rest: in place */

static size_t draw(uint64_t *state, size_t limit)
{
    return (*state = hash_add(*state, 1)) % limit;
}

static void put_extreme(uint8_t *body, size_t size, uint64_t *state)
{
    static const double extremes[] = {
        __builtin_nan(""), __builtin_inf(), -__builtin_inf(), 1e308, -1e308, 1e-310, 1e19, -1, 0};
    double value = extremes[draw(state, sizeof extremes / sizeof *extremes)];
    if (size >= sizeof value)
        memcpy(body + draw(state, size - sizeof value + 1), &value, sizeof value);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    uint64_t state = seed;
    struct reader stream = {.data = data, .size = size}, frame, chosen = {0};
    enum wire_type type;
    for (size_t count = 1; wire_next(&stream, &type, &frame); count++)
        chosen = draw(&state, count) == 0 ? frame : chosen;
    enum change change = (enum change)draw(&state, CHANGES);
    if (!chosen.data || change == BLIND || size + chosen.size + GROWTH > most)
        return LLVMFuzzerMutate(data, size, most);
    uint8_t *body = data + (chosen.data - data), *start = body - HEADER, *end = body + chosen.size;
    size_t rest = (size_t)(data + size - end);
    switch (change) {
    case DROP:
        memmove(start, end, rest);
        return size - HEADER - chosen.size;
    case REPEAT:
        memmove(end, start, HEADER + chosen.size + rest);
        return size + HEADER + chosen.size;
    case RETYPE:
        body[-1] = (uint8_t)draw(&state, WIRE_TYPE_stint + 2);
        return size;
    case EXTREME:
        put_extreme(body, chosen.size, &state);
        return size;
    default:
        memmove(end + GROWTH, end, rest);
        size_t length = LLVMFuzzerMutate(
            body, chosen.size, chosen.size + (change == RESIZE || !chosen.size ? GROWTH : 0));
        memmove(body + length, end + GROWTH, rest);
        memcpy(start, &(uint32_t){htole32((uint32_t)length)}, sizeof(uint32_t));
        return size - chosen.size + length;
    }
}
