#include "engine/wording.h"

#include "base/units.h"
#include <jansson.h>
#include <string.h>

const char *attribute_title(const struct asl_program *program, int attribute, struct arena *arena)
{
    return arena_printf(arena, "%s.%s", program->classes[program->attributes[attribute].owner].name,
                        program->attributes[attribute].name);
}

/* NULL for a set or an object, which have no short form. */
static const char *word_reading(const struct asl_program *program, struct model *model,
                                const struct reading *reading)
{
    struct arena *arena = &model->arena;
    const struct cause *cause = reading->verdict ? reading->verdict->cause : NULL;
    if (cause && isinf(cause->clarity))
        return arena_printf(arena, "%s, for %s of it", frame_text(cause->path.items, arena),
                            units_percent(cause->share).text);
    if (cause)
        return arena_printf(arena, "%s, for %s of it (%s standard errors)",
                            frame_text(cause->path.items, arena), units_percent(cause->share).text,
                            units_number(round(cause->clarity * 10) / 10).text);
    if (reading->verdict)
        return "no function stands out";
    struct asl_type type = program->attributes[reading->attribute].type;
    if (type.set || type.kind == ASL_OBJECT)
        return NULL;
    const char *text = asl_format(program, type, reading->value, arena);
    double coverage = reading->cell ? cell_coverage(model, reading->place, reading->cell) : 1;
    if (!reading->cell || !reading->value.known || coverage > 0.999)
        return text;
    return arena_printf(arena, "%s (scaled from %.0f calls, %s of the site's time)", text,
                        reading->cell->calls, units_percent(coverage).text);
}

const char *word_reason(const struct hypotheses *hypotheses, struct model *model,
                        const struct hypothesis *hypothesis)
{
    const struct asl_program *program = hypotheses->program;
    const struct asl_property *property = &program->properties[hypothesis->property];
    if (hypothesis->status == STATUS_HOLDS)
        return property->condition.source;
    if (hypothesis->status == STATUS_SUPERSEDED && property->disabled)
        return "it is disabled";
    if (hypothesis->status == STATUS_SUPERSEDED)
        return arena_printf(&model->arena, "left to others, as %s", property->superseded.source);
    if (hypothesis->status == STATUS_REJECTED)
        return arena_printf(&model->arena, "false: %s", property->condition.source);
    if (hypothesis->pastless)
        return "it needs an earlier run of the same command in this database";
    for (size_t i = 0; i < hypothesis->deciding; i++)
        if (!hypothesis->readings[i].value.known)
            return arena_printf(&model->arena, "%s is not known",
                                program->attributes[hypothesis->readings[i].attribute].name);
    return "it reads something unknown, divides by zero, or takes an empty set's extreme";
}

void word_hypothesis(const struct hypotheses *hypotheses, struct model *model,
                     const struct hypothesis *hypothesis, bool final, struct db_hypothesis *record)
{
    static const char *const statuses[] = {[STATUS_OPEN] = "open",
                                           [STATUS_REJECTED] = "rejected",
                                           [STATUS_HOLDS] = "holds",
                                           [STATUS_SUPERSEDED] = "superseded"};
    record->status =
        final && hypothesis->status == STATUS_OPEN ? "unmeasured" : statuses[hypothesis->status];
    record->reason = word_reason(hypotheses, model, hypothesis);
    struct db_input *inputs =
        arena_alloc(&model->arena, hypothesis->reading_count * sizeof *inputs);
    record->inputs = inputs;
    for (size_t i = 0; i < hypothesis->reading_count; i++) {
        const struct reading *reading = &hypothesis->readings[i];
        const char *value =
            reading->object == hypothesis->subject || reading->object == model || reading->rank
                ? word_reading(hypotheses->program, model, reading)
                : NULL;
        if (value && reading->rank && reading->rank->number == POOL_RANK)
            value = arena_printf(&model->arena, "%s on the mean of the pooled ranks", value);
        else if (value && reading->rank)
            value = arena_printf(&model->arena, "%s on rank %d", value, reading->rank->number);
        if (value)
            inputs[record->input_count++] = (struct db_input){
                attribute_title(hypotheses->program, reading->attribute, &model->arena), value};
    }
}

static void add_once(json_t *values, const char *value)
{
    for (size_t i = 0; i < json_array_size(values); i++)
        if (strcmp(json_string_value(json_array_get(values, i)), value) == 0)
            return;
    if (*value)
        json_array_append_new(values, json_string(value));
}

const char *word_settings(const char *tune, struct arena *arena)
{
    if (!tune)
        return NULL;
    json_t *settings = json_array();
    for (char *lines = arena_strdup(arena, tune), *line; (line = strsep(&lines, "\n"));) {
        char *names = strsep(&line, "\t");
        json_t *values = json_array(), *with = json_object();
        json_t *setting = json_pack("{ssso}", "env", strsep(&names, "\v"), "values", values);
        for (char *value; (value = strsep(&names, "\v"));) {
            const char *name = strsep(&value, "=");
            json_object_set_new(with, name, value ? json_string(value) : json_null());
        }
        if (json_object_size(with))
            json_object_set(setting, "with", with);
        for (const char *value; (value = strsep(&line, "\t"));)
            add_once(values, value);
        if (json_array_size(values))
            json_array_append(settings, setting);
        json_decref(with);
        json_decref(setting);
    }
    char *text = json_dumps(settings, JSON_COMPACT);
    const char *kept = arena_strdup(arena, text);
    free(text);
    json_decref(settings);
    return kept;
}
