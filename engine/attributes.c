#include "engine/attributes.h"

#include "base/hash.h"
#include "engine/search.h"

enum field {
    FIELD_EVENT, /* the agents' */
    FIELD_COLUMN,
    FIELD_PATTERN,
    FIELD_PATTERN_CAUSE,
#define COLUMN(...)
#define FIELD(class, name, measurement) class##_##name,
#include "engine/attributes.def"
};

static const struct offer {
    const char *class, *name, *measurement;
    enum field field;
} offers[] = {
#define ATTRIBUTE(class, name) {#class, #name, "events", FIELD_EVENT},
#include "agents/wire/attributes.def"
#define COLUMN(class, name, measurement) {#class, #name, #measurement, FIELD_COLUMN},
#define FIELD(class, name, measurement) {#class, #name, #measurement, class##_##name},
#include "engine/attributes.def"
};

struct binding {
    const struct asl_program *program;
    enum field *fields;
    size_t *columns;
    int run_class;
};

static int bind_attribute(struct binding *binding, int index, struct error *error)
{
    const struct asl_program *program = binding->program;
    const struct asl_attribute *attribute = &program->attributes[index];
    const char *class = program->classes[attribute->owner].name;
    if (attribute->pattern >= 0) {
        bool is_value = program->patterns[attribute->pattern].attribute == index;
        binding->fields[index] = is_value ? FIELD_PATTERN : FIELD_PATTERN_CAUSE;
        return 0;
    }
    for (const struct offer *offer = offers; offer < offers + COUNT_OF(offers); offer++) {
        if (strcmp(offer->class, class) == 0 && strcmp(offer->name, attribute->name) == 0 &&
            attribute->measurement && strcmp(offer->measurement, attribute->measurement) == 0) {
            binding->fields[index] = offer->field;
            return 0;
        }
    }
    return error_set(error,
                     "%s: error: no measurement yields %s.%s; a PATTERN can add an attribute",
                     attribute->origin, class, attribute->name);
}

struct binding *binding_create(const struct asl_program *program, struct evidence *evidence,
                               struct error *error)
{
    struct binding *binding = xcalloc(1, sizeof *binding);
    *binding = (struct binding){program, xcalloc(program->attribute_count, sizeof *binding->fields),
                                xcalloc(program->attribute_count, sizeof *binding->columns),
                                asl_find_class(program, "Run")};
    for (int i = 0; i < (int)program->attribute_count; i++) {
        if (bind_attribute(binding, i, error) != 0) {
            binding_destroy(binding);
            return NULL;
        }
        if (binding->fields[i] == FIELD_COLUMN || binding->fields[i] == FIELD_PATTERN)
            binding->columns[i] = evidence_column(evidence, program->attributes[i].name);
    }
    return binding;
}

void binding_destroy(struct binding *binding)
{
    if (!binding)
        return;
    free(binding->fields);
    free(binding->columns);
    free(binding);
}

const size_t *binding_columns(const struct binding *binding)
{
    return binding->columns;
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

double cell_coverage(const struct model *model, const struct place *place, const struct cell *cell)
{
    double seconds = place_time(model, place);
    return cell->last == CENSUS_EXPERIMENT || seconds <= 0 ? 1 : fmin(cell->examined / seconds, 1);
}

double cell_blind(const struct model *model, const struct place *place, const struct cell *cell)
{
    return fmax(place_time(model, place) - cell->judged, 0);
}

/* If most of a site's time was never looked at, little found in the rest says nothing. A rank on
 * which the site costs little takes the verdict of the whole, so that sums over ranks stay
 * known. */
static struct asl_value scaled_value(const struct model *model, const struct place *place,
                                     size_t column)
{
    const struct cell *whole = &place->whole->cells[column];
    double blind = cell_blind(model, place->whole, whole);
    bool known = whole->present && (blind <= whole->judged || whole->value >= blind / 2);
    return known ? asl_number(place->cells[column].value) : ASL_UNKNOWN;
}

static struct asl_value set_of(struct reader_state *state, const void *owner, int attribute,
                               const void *first, size_t count, size_t stride)
{
    uint64_t key = hash_add((uint64_t)owner, (uint64_t)attribute);
    struct asl_set *set = table_get(&state->sets, key);
    if (set)
        return asl_set(set);
    struct arena *arena = &state->causes->model->arena;
    struct asl_value *items = arena_alloc(arena, count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = asl_object(*(const void *const *)((const char *)first + i * stride));
    set = arena_copy(arena, &(struct asl_set){count, items}, sizeof *set);
    table_put(&state->sets, key, set);
    return asl_set(set);
}

#define SET_OF_ARRAY(items, count) set_of(state, object, attribute, items, count, sizeof(void *))
#define SET_OF_TABLE(table)                                                                        \
    set_of(state, object, attribute, (table).entries.count ? &(table).entries.items->value : NULL, \
           (table).entries.count, sizeof(struct table_entry))

static const struct rank *only_rank(const struct place *place)
{
    return place->rank ? place->rank : place->ranks.count == 1 ? place->ranks.items[0]->rank : NULL;
}

static struct asl_value read_field(struct reader_state *state, struct reading *reading)
{
    struct model *model = state->causes->model;
    const void *object = reading->object;
    int attribute = reading->attribute;
    const struct step *step = object;
    const struct rank *rank = object;
    const struct place *place = object;
    const struct cause *cause = object;
    size_t column = state->binding->columns[attribute];
    switch (state->binding->fields[attribute]) {
    case FIELD_EVENT:
        return ASL_UNKNOWN;
    case FIELD_COLUMN:
        return place->cells[column].present ? asl_number(place->cells[column].value) : ASL_UNKNOWN;
    case FIELD_PATTERN:
        reading->place = place->whole;
        reading->cell = &place->whole->cells[column];
        return scaled_value(model, place, column);
    case FIELD_PATTERN_CAUSE:
        reading->place = place->whole;
        reading->verdict = cause_of_wait(state->causes, place,
                                         state->binding->program->attributes[attribute].pattern);
        return asl_object(reading->verdict->cause);
    case Run_core_time:
        return asl_number(model->core_time);
    case Run_wall_time:
        return asl_number(model->wall_time);
    case Run_steps:
        return SET_OF_ARRAY(model->steps.items, model->steps.count);
    case Step_core_time:
        return asl_number(step->core_time);
    case Step_processes:
        return SET_OF_ARRAY(step->ranks.items, step->ranks.count);
    case Step_sites:
        return SET_OF_TABLE(step->sites);
    case Step_functions:
        return SET_OF_TABLE(step->functions);
    case Step_imbalance_cause:
        return asl_object(cause_of_imbalance(state->causes, step)->cause);
    case Process_rank:
        return asl_number(rank->number);
    case Process_step:
        return asl_object(rank->step);
    case Process_lifetime:
        return asl_number(rank->process->facts.lifetime);
    case Process_threads:
        return asl_number(rank->threads);
    case Process_mpi_time:
        return asl_number(rank->mpi_time);
    case Process_setup_time:
        return asl_number(rank->setup_time);
    case Process_destinations:
        return asl_number(rank->destinations);
    case Process_sources:
        return asl_number(rank->sources);
    case Place_step:
        return asl_object(place->step);
    case Place_process:
        return asl_object(only_rank(place));
    case Place_function:
        return asl_text(place->whole->frame.function);
    case Place_file:
        return asl_text(place->whole->frame.path ? basename(place->whole->frame.path) : NULL);
    case Place_line:
        return place->whole->frame.line ? asl_number(place->whole->frame.line) : ASL_UNKNOWN;
    case MpiSite_ranks:
    case Function_ranks:
        return place->rank ? SET_OF_ARRAY(&place, 1)
                           : SET_OF_ARRAY(place->ranks.items, place->ranks.count);
    case MpiSite_call:
        return asl_text(place->call);
    case MpiSite_kind:
        return asl_number(place->kind);
    case MpiSite_source:
        return asl_object(place->cells[model->source].present
                              ? step_rank(place->step, (int64_t)place->cells[model->source].value)
                              : NULL);
    case Cause_function:
        return asl_text(cause->path.items->function);
    case Cause_name:
        return asl_text(frame_name(cause->path.items, &model->arena));
    case Cause_ranks:
        return SET_OF_ARRAY(cause->ranks, cause->rank_count);
    case Cause_share:
        return asl_number(cause->share);
    case Cause_blocked:
        return asl_number(cause->blocked);
    case Cause_indirect:
        return asl_number(cause->indirect);
    }
    return ASL_UNKNOWN;
}

static void note_reading(struct reader_state *state, const struct reading *reading)
{
    if (!reading->place && reading->object != state->subject &&
        reading->object != state->causes->model)
        return;
    /* A site's ranks are read one after the other, so a repeat is among the last few. */
    for (size_t i = state->readings.count, seen = 0; i > 0 && seen < 32; seen++) {
        struct reading *earlier = &state->readings.items[--i];
        if (earlier->attribute != reading->attribute || earlier->place != reading->place)
            continue;
        if (reading->object == state->subject)
            *earlier = *reading;
        return;
    }
    VEC_PUSH(state->readings, *reading);
}

static struct asl_value read_attribute(void *context, const void *object, int index)
{
    struct reader_state *state = context;
    const struct binding *binding = state->binding;
    if (!object)
        return asl_object(binding->program->globals[index].type == binding->run_class
                              ? state->causes->model
                              : NULL);
    struct reading reading = {.attribute = index, .object = object};
    reading.value = read_field(state, &reading);
    note_reading(state, &reading);
    return reading.value;
}

struct asl_host attributes_host(struct reader_state *state)
{
    return (struct asl_host){read_attribute, state, &state->causes->model->arena};
}
