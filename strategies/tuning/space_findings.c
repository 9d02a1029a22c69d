/* The space that the findings of a search suggest. */
#include "strategies/tuning/space.h"

#include "base/shell.h"
#include "strategies/tuning/launcher.h"

#include <jansson.h>
#include <string.h>

static const char *companions(struct space *space, json_t *with, const char *text)
{
    const char *lines = NULL, *name;
    json_t *value;
    json_object_foreach(with, name, value)
    {
        lines = arena_printf(&space->arena, "%s%s=%s\n", lines ? lines : "", name,
                             json_is_string(value) ? json_string_value(value) : text);
    }
    return lines;
}

/* glibc's tunables share one variable, so the user's own are kept. */
static const char *merged(struct space *space, const char *name, const char *text)
{
    const char *present = getenv(name);
    if (present && *present && strcmp(name, "GLIBC_TUNABLES") == 0)
        return arena_printf(&space->arena, "%s:%s", present, text);
    return arena_strdup(&space->arena, text);
}

static void add_setting(struct space *space, const json_t *setting, struct parameter origin)
{
    int index = space_find(space, origin.name, strlen(origin.name));
    if (index < 0 && space->parameters.count == MOST_PARAMETERS)
        return;
    if (index < 0) {
        index = (int)space->parameters.count;
        VEC_PUSH(origin.values, space_value(NULL));
        VEC_PUSH(space->parameters, origin);
    }
    struct parameter *parameter = &space->parameters.items[index];
    const json_t *values = json_object_get(setting, "values");
    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *text = json_string_value(json_array_get(values, i));
        if (!text)
            continue;
        struct value value = space_value(merged(space, origin.name, text));
        value.companions = companions(space, json_object_get(setting, "with"), text);
        bool known = parameter->values.count == MOST_VALUES;
        VEC_EACH (other, parameter->values)
            known |= other->text && strcmp(other->text, value.text) == 0;
        if (!known)
            VEC_PUSH(parameter->values, value);
    }
    space_settle(parameter);
}

void space_suggest(struct space *space, const struct db_snapshot *snapshot,
                   const char *const *command)
{
    space->suggested = true;
    space->ranks = snapshot->run.ranks;
    space->threads = snapshot->run.threads;
    VEC_EACH (finding, snapshot->findings) {
        const struct db_hypothesis *hypothesis = db_find_hypothesis(snapshot, finding->hypothesis);
        if (!finding->tune || !hypothesis || finding->severity < snapshot->run.threshold)
            continue;
        json_t *settings = json_loads(finding->tune, 0, NULL);
        for (size_t i = 0; i < json_array_size(settings); i++) {
            const json_t *setting = json_array_get(settings, i);
            const char *name = json_string_value(json_object_get(setting, "env"));
            if (name && shell_is_name(name) && launcher_heeds(command, name))
                add_setting(space, setting,
                            (struct parameter){
                                .name = arena_strdup(&space->arena, name),
                                .variable = true,
                                .finding = finding->id,
                                .property = arena_strdup(&space->arena, hypothesis->property)});
        }
        json_decref(settings);
    }
}
