#include "strategies/tuning/space.h"

#include "strategies/tuning/constraint.h"

#include <string.h>

void space_free(struct space *space)
{
    VEC_EACH (parameter, space->parameters)
        VEC_FREE(parameter->values);
    VEC_EACH (constraint, space->constraints)
        constraint_destroy(*constraint);
    VEC_FREE(space->parameters);
    VEC_FREE(space->constraints);
    arena_free(&space->arena);
}

struct value space_value(const char *text)
{
    char *end = NULL;
    double number = text ? strtod(text, &end) : NAN;
    return (struct value){.text = text,
                          .number = end && end != text && !*end && isfinite(number) ? number : NAN};
}

static int compare_values(const void *left, const void *right)
{
    double a = (*(struct value *const *)left)->number, b = (*(struct value *const *)right)->number;
    return (a > b) - (a < b);
}

void space_settle(struct parameter *parameter)
{
    VEC(struct value *) sorted = {0};
    parameter->ordered = true;
    VEC_EACH (value, parameter->values) {
        parameter->ordered &= !isnan(value->number);
        VEC_PUSH(sorted, value);
    }
    if (parameter->ordered)
        VEC_SORT(sorted, compare_values);
    for (size_t i = 1; i < sorted.count; i++)
        sorted.items[i]->position = (double)i / (double)(sorted.count - 1);
    VEC_FREE(sorted);
}

int space_find(const struct space *space, const char *name, size_t length)
{
    VEC_EACH (parameter, space->parameters)
        if (strncmp(parameter->name, name, length) == 0 && !parameter->name[length])
            return (int)(parameter - space->parameters.items);
    return -1;
}

double space_size(const struct space *space)
{
    double size = 1;
    VEC_EACH (parameter, space->parameters)
        size *= (double)parameter->values.count;
    return size;
}

uint64_t space_digest(const struct space *space)
{
    uint64_t key =
        hash_text(hash_text(hash_text(0, space->build), space->prepare), space->validate);
    VEC_EACH (parameter, space->parameters) {
        key = hash_add(hash_text(key, parameter->name), parameter->variable);
        VEC_EACH (value, parameter->values)
            key = hash_add(hash_text(key, value->text), value->words != NULL);
    }
    VEC_EACH (constraint, space->constraints)
        key = hash_text(key, constraint_text(*constraint));
    return key;
}

bool space_allows(const struct space *space, const struct setting *setting)
{
    VEC_EACH (constraint, space->constraints)
        if (!constraint_holds(*constraint, space, setting))
            return false;
    return true;
}

bool space_next(const struct space *space, struct setting *setting)
{
    do {
        size_t i = 0;
        while (i < space->parameters.count &&
               ++setting->at[i] == space->parameters.items[i].values.count)
            setting->at[i++] = 0;
        if (i == space->parameters.count)
            return false;
    } while (!space_allows(space, setting));
    return true;
}

struct setting space_draw(const struct space *space, struct random *random)
{
    struct setting setting = {0};
    for (size_t i = 0; i < space->parameters.count; i++)
        setting.at[i] = (uint16_t)random_below(random, space->parameters.items[i].values.count);
    return setting;
}

uint64_t setting_key(const struct setting *setting)
{
    uint64_t key = 0;
    for (size_t i = 0; i < MOST_PARAMETERS; i++)
        if (setting->at[i])
            key = hash_add(key, i << 16 | setting->at[i]);
    return key;
}
