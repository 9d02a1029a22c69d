#include "engine/attributes.h"

#include "base/hash.h"
#include "engine/past.h"
#include <string.h>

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
    const struct cell *whole = cell_of(&place->whole->cells, column);
    double blind = cell_blind(model, place->whole, whole);
    bool known = whole->present && (blind <= whole->judged || whole->value >= blind / 2);
    return known ? asl_number(cell_of(&place->cells, column)->value) : ASL_UNKNOWN;
}

enum weighing { UNWEIGHED, BY_RANK, BY_PART, WITHIN_RANK };

static double weigh(enum weighing weighing, const void *object)
{
    const struct place *part = object;
    return weighing == BY_RANK   ? ((const struct rank *)object)->weight
           : weighing == BY_PART ? part->weight
                                 : part->weight / part->rank->weight;
}

static struct asl_value set_of(struct reader_state *state, const void *owner, int attribute,
                               const void *first, size_t count, enum weighing weighing)
{
    uint64_t key = hash_add((uint64_t)owner, (uint64_t)attribute);
    struct asl_set *set = table_get(&state->sets, key);
    if (set)
        return asl_set(set);
    struct arena *arena = &state->causes->model->arena;
    struct asl_value *items = arena_alloc(arena, count * sizeof *items);
    double *weights = weighing != UNWEIGHED && state->causes->model->evidence->pools.entries.count
                          ? arena_alloc(arena, count * sizeof *weights)
                          : NULL;
    for (size_t i = 0; i < count; i++) {
        items[i] = asl_object(((const void *const *)first)[i]);
        if (weights)
            weights[i] = weigh(weighing, items[i].object);
    }
    set = arena_copy(arena, &(struct asl_set){count, items, weights}, sizeof *set);
    table_put(&state->sets, key, set);
    return asl_set(set);
}

#define SET_OF_ARRAY(items, count) set_of(state, object, attribute, items, count, UNWEIGHED)

/* Of a step, or else of a rank. */
static struct asl_value places_of(struct reader_state *state, const void *object, int attribute,
                                  bool of_step)
{
    const struct asl_set *known =
        table_get(&state->sets, hash_add((uint64_t)object, (uint64_t)attribute));
    if (known)
        return asl_set(known);
    const struct step *step = object;
    const struct rank *rank = object;
    int class = state->binding->program->attributes[attribute].type.index;
    VEC(const struct place *) found = {0};
    for (size_t i = 0; i < (of_step ? step->places.entries.count : rank->places.count); i++) {
        const struct place *place =
            of_step ? step->places.entries.items[i].value : rank->places.items[i];
        if (binding_is_a(state->binding, place, class))
            VEC_PUSH(found, place);
    }
    struct asl_value set = set_of(state, object, attribute, found.items, found.count,
                                  of_step ? UNWEIGHED : WITHIN_RANK);
    VEC_FREE(found);
    return set;
}

static struct asl_value read_cell(const struct reader_state *state, struct reading *reading,
                                  const cell_list *cells)
{
    const struct cell *cell = cell_of(cells, state->binding->columns[reading->attribute]);
    reading->first = cell->first;
    reading->last = cell->last;
    enum asl_kind kind = state->binding->program->attributes[reading->attribute].type.kind;
    return !cell->present     ? ASL_UNKNOWN
           : kind == ASL_TEXT ? asl_text(cell->text)
           : kind == ASL_BOOL ? asl_number(cell->value != 0)
                              : asl_number(cell->value);
}

/* Code in which a measurement found nothing has 0. */
static struct asl_value read_column(const struct reader_state *state, struct reading *reading)
{
    const struct place *place = reading->object;
    struct asl_value value = read_cell(state, reading, &place->cells);
    if (value.known || !(place->whole->lines.count || place->whole->function) ||
        state->binding->program->attributes[reading->attribute].type.kind != ASL_NUMBER)
        return value;
    return read_cell(state, reading, place->rank ? &place->rank->cells : &place->step->cells).known
               ? asl_number(0)
               : value;
}

static struct asl_value read_count(const struct reader_state *state, struct reading *reading)
{
    const struct asl_program *program = state->binding->program;
    const char *class = program->classes[program->attributes[reading->attribute].owner].name;
    const struct place *place = reading->object;
    const cell_list *cells, *around;
    if (strcmp(class, "Step") == 0) {
        cells = around = &((const struct step *)reading->object)->cells;
    } else if (strcmp(class, "Process") == 0) {
        cells = around = &((const struct rank *)reading->object)->cells;
    } else {
        cells = &place->cells;
        around = place->rank ? &place->rank->cells : &place->step->cells;
    }
    read_cell(state, reading, cells);
    return asl_number(counts_at(cells, around, state->binding->counts[reading->attribute]).value);
}

static struct asl_value read_run_column(const struct reader_state *state, struct reading *reading)
{
    struct asl_value sum = ASL_UNKNOWN;
    VEC_EACH (step, state->causes->model->steps) {
        struct asl_value part = read_cell(state, reading, &(*step)->cells);
        sum = !part.known ? sum : asl_number(part.number + (sum.known ? sum.number : 0));
    }
    return sum;
}

static const struct rank *only_rank(const struct place *place)
{
    return place->rank ? place->rank : place->ranks.count == 1 ? place->ranks.items[0]->rank : NULL;
}

static const struct rank *only_source(const struct model *model, const struct place *place)
{
    const struct cell *cell = cell_of(&place->cells, model->source);
    return cell->present ? step_rank(place->step, (int64_t)cell->value) : NULL;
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
        return read_column(state, reading);
    case FIELD_RANK_COLUMN:
        reading->rank = state->of_step ? rank : NULL;
        return read_cell(state, reading, &rank->cells);
    case FIELD_STEP_COLUMN:
        return read_cell(state, reading, &step->cells);
    case FIELD_RUN_COLUMN:
        return read_run_column(state, reading);
    case FIELD_CAUSE:
        reading->verdict = cause_of_shares(state->causes, place, column);
        return asl_object(reading->verdict->cause);
    case FIELD_CALL:
        return asl_text(place->call);
    case FIELD_LABEL:
        return asl_text(place->label);
    case FIELD_COMPUTED:
        return state->binding->computations[attribute](model, object);
    case FIELD_COUNT:
        return read_count(state, reading);
    case FIELD_RANKS:
        return place->rank ? SET_OF_ARRAY(&place, 1)
                           : set_of(state, object, attribute, place->ranks.items,
                                    place->ranks.count, BY_PART);
    case FIELD_RANK_PLACES:
        return places_of(state, object, attribute, false);
    case FIELD_STEP_PLACES:
        return places_of(state, object, attribute, true);
    case FIELD_PATTERN:
        reading->place = place->whole;
        reading->cell = cell_of(&place->whole->cells, column);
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
        return set_of(state, object, attribute, step->ranks.items, step->ranks.count, BY_RANK);
    case Step_imbalance_cause:
        return asl_object(cause_of_imbalance(state->causes, step)->cause);
    case Process_rank:
        return rank->number == POOL_RANK ? ASL_UNKNOWN : asl_number(rank->number);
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
        return rank->number == POOL_RANK ? ASL_UNKNOWN : asl_number(rank->destinations);
    case Process_sources:
        return rank->step->pool ? ASL_UNKNOWN : asl_number(rank->sources);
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
    case Function_lines:
        return SET_OF_ARRAY(place->whole->lines.items, place->whole->lines.count);
    case Line_owner:
        return asl_object(place->whole->function);
    case MpiSite_kind:
        return asl_number(place->kind);
    case MpiSite_source:
        return asl_object(only_source(model, place));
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
    if (!reading->place && !reading->rank && reading->object != state->subject &&
        reading->object != state->causes->model)
        return;
    /* A site's ranks are read one after the other, so a repeat is among the last few. */
    for (size_t i = state->readings.count, seen = 0; i > 0 && seen < 32; seen++) {
        struct reading *earlier = &state->readings.items[--i];
        if (earlier->attribute != reading->attribute || earlier->place != reading->place)
            continue;
        if (reading->object == state->subject || reading->rank)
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

static const struct asl_host *earlier_host(void *context)
{
    struct reader_state *state = context;
    const struct asl_host *host = past_host(state->past);
    state->missed_past |= !host;
    return host;
}

static const void *counterpart_of(void *context, const void *object, int class)
{
    return past_counterpart(((const struct reader_state *)context)->past, object, class);
}

struct asl_host attributes_host(struct reader_state *state)
{
    return (struct asl_host){read_attribute, state, &state->causes->model->arena, earlier_host,
                             counterpart_of};
}
