#include "engine/binding.h"

#include "engine/search.h"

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

static int bind_attribute(struct binding *binding, int index, struct error *error)
{
    const struct asl_program *program = binding->program;
    const struct asl_attribute *attribute = &program->attributes[index];
    enum field *field = &binding->fields[index];
    if (attribute->pattern >= 0) {
        *field = program->patterns[attribute->pattern].attribute == index ? FIELD_PATTERN
                                                                          : FIELD_PATTERN_CAUSE;
        return 0;
    }
    const char *class = program->classes[attribute->owner].name;
    bool of_rank = strcmp(class, "Process") == 0, of_step = strcmp(class, "Step") == 0;
    bool places = attribute->type.set && attribute->type.kind == ASL_OBJECT &&
                  is_a(program, attribute->type.index, "Place");
    const struct offer *offer = offer_for(program, attribute);
    if (offer) {
        bool column = offer->field == FIELD_COLUMN;
        *field = column && of_rank   ? FIELD_RANK_COLUMN
                 : column && of_step ? FIELD_STEP_COLUMN
                                     : offer->field;
        binding->computations[index] = offer->computation;
    } else if (places && (of_rank || of_step)) {
        *field = of_rank ? FIELD_RANK_PLACES : FIELD_STEP_PLACES;
    } else if (places && attribute->type.index == attribute->owner &&
               strcmp(attribute->name, "ranks") == 0) {
        *field = FIELD_RANKS;
    } else if (strcmp(attribute->measurement, "counters") == 0) {
        return error_set(error,
                         "%s: error: a counter is a NUMBER of Code, Thread, ThreadSite, Process or "
                         "Step, and names its event: NUMBER %s BY counters \"PAPI_L2_DCM\";",
                         attribute->origin, attribute->name);
    } else {
        return error_set(error,
                         "%s: error: no measurement yields %s.%s; a PATTERN can add an attribute",
                         attribute->origin, class, attribute->name);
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
        if (bind_attribute(binding, i, error) != 0) {
            binding_destroy(binding);
            return NULL;
        }
        enum field field = binding->fields[i];
        if ((field >= FIELD_COLUMN && field <= FIELD_CAUSE) || field == FIELD_PATTERN)
            binding->columns[i] = evidence_column(evidence, program->attributes[i].name);
        if (field == FIELD_COUNT) {
            binding->counts[i] = counts_columns(evidence, program->attributes[i].argument);
            binding->columns[i] = binding->counts[i].count;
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

int search_check_model(const struct asl_program *program, struct error *error)
{
    struct evidence evidence = {0};
    struct binding *binding = binding_create(program, &evidence, error);
    int status = binding ? 0 : -1;
    binding_destroy(binding);
    evidence_free(&evidence);
    return status;
}
