/* The YAML file of --space. */
#include "strategies/tuning/space.h"

#include "base/shell.h"
#include "base/table.h"
#include "base/yaml.h"
#include "strategies/reading.h"
#include "strategies/tuning/builds.h"
#include "strategies/tuning/constraint.h"
#include "strategies/tuning/placeholders.h"

#include <ctype.h>
#include <string.h>

enum top_key { PARAMETERS, CONSTRAINTS, BUILD, PREPARE, VALIDATE, REUSE_BUILDS };
static const char *const top_keys[] = {"parameters", "constraints", "build",
                                       "prepare",    "validate",    "reuse_builds"};

enum parameter_key { NAME, ENV, VALUES, RANGE, STEP, FACTOR, BASELINE, IN_BUILD };
static const char *const parameter_keys[] = {"name", "env",    "values",   "range",
                                             "step", "factor", "baseline", "in_build"};

#define BIT(key) (1U << (key))

struct marked {
    const char *text;
    yaml_mark_t mark;
};

struct reading {
    struct space *space;
    unsigned top_seen;
    VEC(struct marked) constraints;
    struct marked scripts[VALIDATE + 1];
    yaml_mark_t starts[MOST_PARAMETERS];
    bool says_in_build[MOST_PARAMETERS];

    /* Of the parameter that is being read. */
    struct parameter *parameter;
    unsigned seen;
    VEC(double) range;
    VEC(const char *) words;
    struct table texts;
    double step, factor;
    struct marked baseline;
};

static int read_text(struct yaml *yaml, struct marked *text)
{
    text->mark = yaml->event.start_mark;
    text->text = reading_text(yaml, &((struct reading *)yaml->context)->space->arena);
    return text->text ? 0 : -1;
}

static int read_number(struct yaml *yaml, double *number)
{
    const char *text = yaml_scalar(yaml);
    if (!text)
        return -1;
    *number = space_value(text).number;
    return isnan(*number) ? yaml_fail(yaml, "expected a number, not '%s'", text) : 0;
}

static int read_truth(struct yaml *yaml, bool *truth)
{
    const char *text = yaml_scalar(yaml);
    if (!text)
        return -1;
    *truth = !strcasecmp(text, "true") || !strcasecmp(text, "yes");
    return *truth || !strcasecmp(text, "false") || !strcasecmp(text, "no")
               ? 0
               : yaml_fail(yaml, "expected true or false, not '%s'", text);
}

/* A value that is listed again adds nothing. */
static int add_value(struct yaml *yaml, struct value value, yaml_mark_t mark)
{
    struct reading *reading = yaml->context;
    uint64_t key = hash_text((value.text != NULL) + (value.words != NULL), value.text);
    if (table_get(&reading->texts, key))
        return 0;
    if (reading->parameter->values.count == MOST_VALUES)
        return yaml_fail_at(yaml, mark, "a parameter may have at most 10,000 values");
    table_put(&reading->texts, key, reading);
    VEC_PUSH(reading->parameter->values, value);
    return 0;
}

static int read_word(struct yaml *yaml)
{
    struct reading *reading = yaml->context;
    struct marked word = {0};
    if (read_text(yaml, &word) < 0)
        return -1;
    VEC_PUSH(reading->words, word.text);
    return 0;
}

static int read_words(struct yaml *yaml)
{
    struct reading *reading = yaml->context;
    struct arena *arena = &reading->space->arena;
    reading->words.count = 0;
    if (yaml_items(yaml, YAML_SEQUENCE_END_EVENT, read_word) < 0)
        return -1;
    size_t size = 1;
    VEC_EACH (word, reading->words)
        size += strlen(*word) + 1;
    char *text = arena_alloc(arena, size), *end = text;
    VEC_EACH (word, reading->words)
        end = stpcpy(stpcpy(end, word > reading->words.items ? " " : ""), *word);
    VEC_PUSH(reading->words, NULL);
    struct value value = space_value(text);
    value.words = arena_copy(arena, reading->words.items, reading->words.count * sizeof(char *));
    return add_value(yaml, value, yaml->event.start_mark);
}

static int read_value(struct yaml *yaml)
{
    struct marked value = {.mark = yaml->event.start_mark};
    if (yaml->event.type == YAML_SEQUENCE_START_EVENT)
        return read_words(yaml);
    if (!yaml_is_null(yaml) && read_text(yaml, &value) < 0)
        return -1;
    return add_value(yaml, space_value(value.text), value.mark);
}

static int read_bound(struct yaml *yaml)
{
    struct reading *reading = yaml->context;
    VEC_PUSH(reading->range, 0);
    return read_number(yaml, &reading->range.items[reading->range.count - 1]);
}

static int read_name(struct yaml *yaml, bool variable)
{
    struct reading *reading = yaml->context;
    struct marked name = {.text = ""};
    if (reading->parameter->name[0])
        return yaml_fail(yaml, "a parameter has a name or an env, not both; is a '-' missing?");
    if (read_text(yaml, &name) < 0)
        return -1;
    if (!*name.text || name.text[placeholder_name_length(name.text)] ||
        isdigit((unsigned char)*name.text) || (variable && !shell_is_name(name.text)))
        return yaml_fail(yaml, "'%s' is no name: use letters, digits and _", name.text);
    if (space_find(reading->space, name.text, strlen(name.text)) >= 0)
        return yaml_fail(yaml, "there is already a parameter %s", name.text);
    reading->parameter->name = name.text;
    reading->parameter->variable = variable;
    return 0;
}

static int read_parameter_entry(struct yaml *yaml)
{
    struct reading *reading = yaml->context;
    int key = reading_key(yaml, parameter_keys, COUNT_OF(parameter_keys), &reading->seen);
    switch (key) {
    case NAME:
    case ENV:
        return read_name(yaml, key == ENV);
    case VALUES:
        return reading_list(yaml, "[8, 16, 32]", read_value);
    case RANGE:
        return reading_list(yaml, "[1, 8]", read_bound);
    case STEP:
        return read_number(yaml, &reading->step);
    case FACTOR:
        return read_number(yaml, &reading->factor);
    case BASELINE:
        return read_text(yaml, &reading->baseline);
    case IN_BUILD:
        return read_truth(yaml, &reading->parameter->in_build);
    default:
        return -1;
    }
}

static int expand_range(struct yaml *yaml, yaml_mark_t start)
{
    struct reading *reading = yaml->context;
    bool geometric = reading->seen & BIT(FACTOR), stepped = reading->seen & BIT(STEP);
    size_t count = reading->range.count;
    if (count < 2 || count > 3 || (count == 3) + geometric + stepped > 1)
        return yaml_fail_at(yaml, start,
                            "a range is [first, last], with either a step or a factor");
    double first = reading->range.items[0], last = reading->range.items[1];
    double step = count == 3     ? reading->range.items[2]
                  : stepped      ? reading->step
                  : last < first ? -1
                                 : 1;
    double steps = geometric ? log(last / first) / log(reading->factor) : (last - first) / step;
    if (!(steps >= 0 && isfinite(steps)))
        return yaml_fail_at(yaml, start, "this range never gets from its first value to its last");
    if (steps >= MOST_VALUES)
        return yaml_fail_at(yaml, start, "a parameter may have at most 10,000 values");
    for (int i = 0; i <= (int)(steps + 1e-9); i++) {
        double number = geometric ? first * pow(reading->factor, i) : first + i * step;
        if (!geometric && fabs(number) < 1e-9 * fabs(step))
            number = 0;
        const char *text = arena_printf(&reading->space->arena, "%.14g", number);
        if (add_value(yaml, space_value(text), start) < 0)
            return -1;
    }
    return 0;
}

/* The baseline's value comes first; one that the list lacks is added. */
static int put_baseline_first(struct yaml *yaml)
{
    struct reading *reading = yaml->context;
    struct parameter *parameter = reading->parameter;
    if (add_value(yaml, space_value(reading->baseline.text), reading->baseline.mark) < 0)
        return -1;
    VEC_EACH (value, parameter->values) {
        if (value->text && strcmp(value->text, reading->baseline.text) == 0) {
            struct value baseline = *value, *first = parameter->values.items;
            memmove(first + 1, first, (size_t)(value - first) * sizeof *first);
            *first = baseline;
            break;
        }
    }
    return 0;
}

static int read_parameter(struct yaml *yaml)
{
    struct reading *reading = yaml->context;
    struct space *space = reading->space;
    yaml_mark_t start = yaml->event.start_mark;
    size_t index = space->parameters.count;
    if (yaml->event.type != YAML_MAPPING_START_EVENT)
        return yaml_fail(yaml,
                         "expected a parameter, such as '- name: block' with 'values: [8, 16]'");
    if (index == MOST_PARAMETERS)
        return yaml_fail(yaml, "a space may have at most %d parameters", MOST_PARAMETERS);
    VEC_PUSH(space->parameters, (struct parameter){.name = ""});
    reading->parameter = &space->parameters.items[index];
    reading->seen = reading->range.count = 0;
    table_free(&reading->texts);
    if (yaml_items(yaml, YAML_MAPPING_END_EVENT, read_parameter_entry) < 0)
        return -1;
    unsigned seen = reading->seen;
    if (!*reading->parameter->name)
        return yaml_fail_at(yaml, start, "this parameter needs a name or an env");
    if (seen & BIT(VALUES) && seen & (BIT(RANGE) | BIT(STEP) | BIT(FACTOR)))
        return yaml_fail_at(yaml, start, "this parameter has both values and a range");
    if (seen & BIT(RANGE) && expand_range(yaml, start) < 0)
        return -1;
    if (!reading->parameter->values.count)
        return yaml_fail_at(yaml, start, "this parameter has no values; give values or a range");
    if (seen & BIT(BASELINE) && put_baseline_first(yaml) < 0)
        return -1;
    space_settle(reading->parameter);
    reading->starts[index] = start;
    reading->says_in_build[index] = seen & BIT(IN_BUILD);
    return 0;
}

static int read_constraint(struct yaml *yaml)
{
    struct reading *reading = yaml->context;
    if (reading->constraints.count == MOST_CONSTRAINTS)
        return yaml_fail(yaml, "a space may have at most %d constraints", MOST_CONSTRAINTS);
    VEC_PUSH(reading->constraints, (struct marked){0});
    return read_text(yaml, &reading->constraints.items[reading->constraints.count - 1]);
}

static int read_entry(struct yaml *yaml)
{
    struct reading *reading = yaml->context;
    int key = reading_key(yaml, top_keys, COUNT_OF(top_keys), &reading->top_seen);
    bool reuse = true;
    if (key < 0 || yaml_is_null(yaml))
        return key < 0 ? -1 : 0;
    switch (key) {
    case PARAMETERS:
        return reading_list(yaml, "lines that start with '- name:'", read_parameter);
    case CONSTRAINTS:
        return yaml->event.type == YAML_SCALAR_EVENT
                   ? read_constraint(yaml)
                   : reading_list(yaml, "[a < b]", read_constraint);
    case REUSE_BUILDS:
        if (read_truth(yaml, &reuse) < 0)
            return -1;
        reading->space->always_build = !reuse;
        return 0;
    default:
        return read_text(yaml, &reading->scripts[key]);
    }
}

static int check_parameters(const struct yaml *yaml, const char *const *command)
{
    const struct reading *reading = yaml->context;
    struct space *space = reading->space;
    for (size_t i = 0; i < space->parameters.count; i++) {
        struct parameter *parameter = &space->parameters.items[i];
        const char *name = parameter->name;
        bool built = placeholder_occurs(space->build, name);
        bool used = built || parameter->variable || placeholder_occurs(space->prepare, name);
        for (size_t k = 0; command[k]; k++)
            used |= placeholder_occurs(command[k], name);
        if (!used)
            return yaml_fail_at(
                yaml, reading->starts[i],
                arena_printf(
                    &space->arena,
                    "{%s} is not in the command, build or prepare; for a variable, write 'env: %s'",
                    name, name));
        parameter->in_build |= built || (!reading->says_in_build[i] && parameter->variable &&
                                         space->build && builds_may_read(space->build, name));
    }
    for (int key = BUILD; key <= VALIDATE; key++) {
        const struct marked *script = &reading->scripts[key];
        if (script->text && placeholders_check(space, script->text, yaml->error) < 0)
            return yaml_fail_at(yaml, script->mark, yaml->error->text);
    }
    return 0;
}

static int compile_constraints(const struct yaml *yaml)
{
    const struct reading *reading = yaml->context;
    struct space *space = reading->space;
    VEC_EACH (line, reading->constraints) {
        struct constraint *constraint = constraint_compile(space, line->text, yaml->error);
        if (!constraint)
            return yaml_fail_at(yaml, line->mark, yaml->error->text);
        VEC_PUSH(space->constraints, constraint);
        if (!constraint_holds(constraint, space, &(struct setting){0}))
            return yaml_fail_at(
                yaml, line->mark,
                "the baseline, which is the first value of each parameter, breaks this constraint");
    }
    return 0;
}

static int complete(const struct yaml *yaml, const char *const *command)
{
    const struct reading *reading = yaml->context;
    struct space *space = reading->space;
    space->build = reading->scripts[BUILD].text;
    space->prepare = space->prepare ? space->prepare : reading->scripts[PREPARE].text;
    space->validate = space->validate ? space->validate : reading->scripts[VALIDATE].text;
    if (!space->parameters.count && (reading->top_seen & BIT(PARAMETERS) || !reading->top_seen))
        return yaml_fail_at(yaml, (yaml_mark_t){0}, "the file lists no parameters");
    return check_parameters(yaml, command) < 0 ? -1 : compile_constraints(yaml);
}

int space_read(struct space *space, const char *path, const char *const *command,
               struct error *error)
{
    struct reading reading = {.space = space};
    int result = yaml_read(
        &(struct yaml_document){path, "space", "build: make", NULL, read_entry, &reading}, error);
    if (result == 0)
        result =
            complete(&(struct yaml){.path = path, .context = &reading, .error = error}, command);
    VEC_FREE(reading.constraints);
    VEC_FREE(reading.range);
    VEC_FREE(reading.words);
    table_free(&reading.texts);
    return result;
}
