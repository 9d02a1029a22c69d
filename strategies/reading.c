#include "strategies/reading.h"

#include "asl/suggest.h"

#include <string.h>

int reading_key(struct yaml *yaml, const char *const *keys, size_t count, unsigned *seen)
{
    const char *name = yaml_scalar(yaml);
    if (!name)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(name, keys[i]) != 0)
            continue;
        if (*seen & 1U << i)
            return yaml_fail(yaml, "%s is given twice", keys[i]);
        *seen |= 1U << i;
        return yaml_advance(yaml) < 0 ? -1 : (int)i;
    }
    asl_suggest_unknown(yaml->error, "key", name, keys, count);
    return yaml_fail(yaml, "%s", yaml->error->text);
}

const char *reading_text(struct yaml *yaml, struct arena *arena)
{
    if (yaml->event.type == YAML_MAPPING_START_EVENT) {
        yaml_fail(yaml, "expected a text; put quotes around one that starts with { or has ': '");
        return NULL;
    }
    const char *scalar = yaml_scalar(yaml);
    if (scalar && strlen(scalar) != yaml->event.data.scalar.length) {
        yaml_fail(yaml, "a text cannot hold a NUL character");
        return NULL;
    }
    return arena_strdup(arena, scalar);
}

int reading_list(struct yaml *yaml, const char *example, yaml_handler *item)
{
    if (yaml_is_null(yaml))
        return 0;
    if (yaml->event.type != YAML_SEQUENCE_START_EVENT)
        return yaml_fail(yaml, "expected a list, such as %s", example);
    return yaml_items(yaml, YAML_SEQUENCE_END_EVENT, item);
}
