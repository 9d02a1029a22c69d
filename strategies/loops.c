/* Why the hot loops are slow, or only what the caches have to do with it. */
#include "strategies/strategies.h"

#include <string.h>

#define FAMILY "Loops"

static bool leads_to_loops(const struct asl_program *program, const struct asl_property *property)
{
    for (size_t i = 0; i < program->property_count; i++)
        if (program->properties[i].refines == property - program->properties &&
            strategy_is_of(&program->properties[i], FAMILY))
            return true;
    return false;
}

static bool is_decided_by(const struct asl_program *program, const struct asl_property *property,
                          const char *name)
{
    const struct asl_reads *reads = &property->condition.reads;
    for (size_t i = 0; i < reads->count; i++)
        if (strcmp(program->attributes[reads->items[i]].name, name) == 0)
            return true;
    return false;
}

static bool covers_loops(const struct asl_program *program, const struct asl_property *property)
{
    return strategy_takes(property, FAMILY) || leads_to_loops(program, property) ||
           is_decided_by(program, property, "loops");
}

static bool covers_cache(const struct asl_program *program, const struct asl_property *property)
{
    return !property->family || leads_to_loops(program, property) ||
           is_decided_by(program, property, "in_l1") ||
           is_decided_by(program, property, "shared_accesses");
}

const struct strategy strategy_loops = {
    "loops", "the Loops family, mispredicted branches, and properties without a family",
    covers_loops};
const struct strategy strategy_cache = {"cache", "of those, what the caches cause", covers_cache};
