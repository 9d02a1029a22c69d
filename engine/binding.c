#include "engine/binding.h"

#include "engine/search.h"
#include "engine/wording.h"

/* A NULL class and name stand for any. */
static const struct offer {
    const char *class, *name, *measurement;
    enum field field;
    computation *computation;
} offers[] = {
#define ATTRIBUTE(class, name) {#class, #name, "events", FIELD_EVENT, NULL},
#include "agents/wire/attributes.def"
#define COLUMN(class, name, measurement) {#class, #name, #measurement, FIELD_COLUMN, NULL},
#define CAUSE(class, name) {#class, #name, "causes", FIELD_CAUSE, NULL},
#define CALL(class) {#class, "call", "census", FIELD_CALL, NULL},
#define LABEL(class, name) {#class, #name, "census", FIELD_LABEL, NULL},
#define EVENTS(measurement) {NULL, NULL, #measurement, FIELD_COUNT, NULL},
#define FIELD(class, name, measurement) {#class, #name, #measurement, class##_##name, NULL},
#define COMPUTED(class, name, measurement, function)                                               \
    {#class, #name, #measurement, FIELD_COMPUTED, function},
#include "engine/attributes.def"
};

static bool is_a(const struct asl_program *program, int class, const char *ancestor)
{
    return asl_is_a(program, class, asl_find_class(program, ancestor));
}

static const struct offer *offer_for(const struct asl_program *program,
                                     const struct asl_attribute *attribute)
{
    const char *class = program->classes[attribute->owner].name;
    bool countable =
        attribute->type.kind == ASL_NUMBER && !attribute->type.set && attribute->argument &&
        (is_a(program, attribute->owner, "Code") || is_a(program, attribute->owner, "Thread") ||
         is_a(program, attribute->owner, "ThreadSite") || strcmp(class, "Process") == 0 ||
         strcmp(class, "Step") == 0);
    for (const struct offer *offer = offers; offer < offers + COUNT_OF(offers); offer++)
        if (strcmp(offer->measurement, attribute->measurement) == 0 &&
            (offer->class ? strcmp(offer->class, class) == 0 &&
                                strcmp(offer->name, attribute->name) == 0
                          : countable))
            return offer;
    return NULL;
}

bool binding_is_tool(const struct asl_attribute *attribute)
{
    return attribute->measurement && strcmp(attribute->measurement, "tool") == 0;
}

static enum field column_of(const char *class)
{
    return strcmp(class, "Process") == 0 ? FIELD_RANK_COLUMN
           : strcmp(class, "Step") == 0  ? FIELD_STEP_COLUMN
           : strcmp(class, "Run") == 0   ? FIELD_RUN_COLUMN
                                         : FIELD_COLUMN;
}

static bool is_tools_number(const struct asl_attribute *attribute, const char *class)
{
    return binding_is_tool(attribute) && attribute->argument &&
           attribute->type.kind == ASL_NUMBER && !attribute->type.set &&
           (column_of(class) != FIELD_COLUMN || strcmp(class, "Function") == 0);
}

/* Returns the field, or -1. */
static int field_of(const struct asl_program *program, int index, struct error *error)
{
    const struct asl_attribute *attribute = &program->attributes[index];
    if (attribute->pattern >= 0)
        return program->patterns[attribute->pattern].attribute == index ? FIELD_PATTERN
                                                                        : FIELD_PATTERN_CAUSE;
    const char *class = program->classes[attribute->owner].name;
    enum field column = column_of(class);
    bool places = attribute->type.set && attribute->type.kind == ASL_OBJECT &&
                  is_a(program, attribute->type.index, "Place");
    const struct offer *offer = offer_for(program, attribute);
    if (offer || is_tools_number(attribute, class))
        return (int)(!offer || offer->field == FIELD_COLUMN ? column : offer->field);
    if (places && (column == FIELD_RANK_COLUMN || column == FIELD_STEP_COLUMN))
        return column == FIELD_RANK_COLUMN ? FIELD_RANK_PLACES : FIELD_STEP_PLACES;
    if (places && attribute->type.index == attribute->owner &&
        strcmp(attribute->name, "ranks") == 0)
        return FIELD_RANKS;
    if (strcmp(attribute->measurement, "counters") == 0)
        return error_set(error,
                         "a counter is a NUMBER of Code, Thread, ThreadSite, Process or "
                         "Step, and names its event: NUMBER %s BY counters \"PAPI_L2_DCM\";",
                         attribute->name);
    return error_set(error,
                     "no measurement yields %s.%s; a PATTERN or an adapter can add an attribute",
                     class, attribute->name);
}

int search_vet_attribute(const struct asl_program *program, int attribute, struct error *error)
{
    return field_of(program, attribute, error) < 0 ? -1 : 0;
}

static int bind_attribute(struct binding *binding, int index, struct evidence *evidence,
                          struct error *error)
{
    const struct asl_program *program = binding->program;
    const struct asl_attribute *attribute = &program->attributes[index];
    int field = field_of(program, index, error);
    if (field < 0)
        return -1;
    binding->fields[index] = (enum field)field;
    if (field == FIELD_COMPUTED) {
        binding->computations[index] = offer_for(program, attribute)->computation;
    } else if (field == FIELD_COUNT) {
        binding->counts[index] = counts_columns(evidence, attribute->argument);
        binding->columns[index] = binding->counts[index].count;
    } else if ((field >= FIELD_COLUMN && field <= FIELD_CAUSE) || field == FIELD_PATTERN) {
        binding->columns[index] = evidence_column(
            evidence, binding_is_tool(attribute) ? attribute_title(program, index, &evidence->arena)
                                                 : attribute->name);
    }
    return 0;
}

struct binding *binding_create(const struct asl_program *program, struct evidence *evidence,
                               struct error *error)
{
    size_t count = program->attribute_count;
    struct binding *binding = xcalloc(1, sizeof *binding);
    *binding = (struct binding){program,
                                xcalloc(count, sizeof *binding->fields),
                                xcalloc(count, sizeof *binding->columns),
                                xcalloc(count, sizeof *binding->computations),
                                xcalloc(count, sizeof *binding->counts),
                                asl_find_class(program, "Run")};
    for (int i = 0; i < (int)count; i++) {
        if (bind_attribute(binding, i, evidence, error) != 0) {
            binding_destroy(binding);
            return NULL;
        }
    }
    return binding;
}

void binding_destroy(struct binding *binding)
{
    if (!binding)
        return;
    free(binding->fields);
    free(binding->columns);
    free(binding->computations);
    free(binding->counts);
    free(binding);
}

bool binding_is_a(const struct binding *binding, const struct place *place, int class)
{
    const struct asl_program *program = binding->program;
    for (size_t i = 0; i < program->class_count; i++)
        if (asl_is_a(program, (int)i, class) && strcmp(program->classes[i].name, place->class) == 0)
            return true;
    return false;
}
