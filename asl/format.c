/* Values as a text's placeholders show them. */
#include "asl/eval.h"

#include "base/units.h"

static const char *power(const char *unit, int exponent, struct arena *arena)
{
    if (exponent == 0)
        return "";
    return arena_printf(arena, exponent == 1 ? " %s" : " %s^%d", unit, exponent);
}

static const char *quantity(struct asl_type type, double number, struct arena *arena)
{
    if (type.time == 1 && type.bytes == 0)
        return arena_strdup(arena, units_time(number).text);
    if ((type.time == 0 || type.time == -1) && (type.bytes == 0 || type.bytes == 1)) {
        struct units amount = type.bytes ? units_bytes(number) : units_number(number);
        return type.time ? arena_printf(arena, "%s/s", amount.text)
                         : arena_strdup(arena, amount.text);
    }
    return arena_printf(arena, "%s%s%s", units_number(number).text, power("s", type.time, arena),
                        power("B", type.bytes, arena));
}

const char *asl_format(const struct asl_program *program, struct asl_type type,
                       struct asl_value value, struct arena *arena)
{
    if (!value.known || type.set)
        return "unknown";
    switch (type.kind) {
    case ASL_NUMBER:
        return quantity(type, value.number + 0.0, arena); /* the sum makes -0 a 0 */
    case ASL_BOOL:
        return asl_true(value) ? "true" : "false";
    case ASL_TEXT:
        return value.text;
    case ASL_ENUM:
        if (value.number >= 0 && value.number < (double)program->enums[type.index].member_count)
            return program->enums[type.index].members[(size_t)value.number];
        return "unknown";
    default:
        return "unknown";
    }
}
