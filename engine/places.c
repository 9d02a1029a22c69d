#include "engine/places.h"

#include "base/hash.h"
#include "engine/flows.h"
#include "engine/means.h"
#include "engine/unwrapped.h"

#include <math.h>

static struct place *add_place(struct model *model, struct place place)
{
    struct place *added = arena_copy(&model->arena, &place, sizeof place);
    added->whole = place.whole ? place.whole : added;
    VEC_PUSH(model->places, added);
    return added;
}

struct place *places_whole(struct model *model, struct place wanted)
{
    struct place *place = table_get(&wanted.step->places, wanted.key);
    if (!place)
        table_put(&wanted.step->places, wanted.key, place = add_place(model, wanted));
    return place;
}

/* Ranks are taken in one after the other, so a place's part on this rank can only be its last. */
struct place *places_on_rank(struct model *model, struct place *whole, struct rank *rank)
{
    if (whole->ranks.count && whole->ranks.items[whole->ranks.count - 1]->rank == rank)
        return whole->ranks.items[whole->ranks.count - 1];
    struct place *part = add_place(model, (struct place){.key = whole->key,
                                                         .step = whole->step,
                                                         .class = whole->class,
                                                         .call = whole->call,
                                                         .label = whole->label,
                                                         .kind = whole->kind,
                                                         .whole = whole,
                                                         .rank = rank,
                                                         .weight = 1});
    VEC_PUSH(whole->ranks, part);
    VEC_PUSH(rank->places, part);
    return part;
}

static double time_at(const struct model *model, const struct rank *rank,
                      const struct address *address)
{
    const struct value *time =
        table_get(&rank->process->values, hash_add(address->key, model->time));
    return time ? time->value : 0;
}

static void add_value(struct model *model, struct place *whole, struct rank *rank,
                      const struct value *value, double seconds)
{
    cells_add(&whole->cells, value, seconds);
    struct place *part = places_on_rank(model, whole, rank);
    cells_add(&part->cells, value, seconds);
    /* Code that was not sampled on a rank took no time there. */
    part->weight = value->address && value->address->class ? fmin(fmax(part->weight, value->ranks),
                                                                  rank->weight)
                                                           : rank->weight;
}

/* Sites */

/* The compiler may copy a call, but to the user it stays one line. */
static struct place *site_for(struct model *model, struct step *step, const struct address *address,
                              const struct frame *frame)
{
    bool located = address->object || address->offset || frame->function;
    uint64_t key = hash_text(hash_text(frame->key, address->class), address->call);
    key = !located ? hash_text(key, address->label)
                   : hash_add(key, frame->function ? (uint64_t)frame->line : frame->offset);
    return places_whole(model, (struct place){.key = key,
                                              .step = step,
                                              .frame = *frame,
                                              .class = address->class,
                                              .call = address->call,
                                              .label = located ? NULL : address->label,
                                              .kind = address->kind});
}

static void add_route(struct model *model, struct place *site, const struct share *share)
{
    if (share->path)
        VEC_PUSH(site->routes, (struct route){frames_of(model->frames, share->path), share->seconds,
                                              share->path});
}

static void add_address(struct place *site, struct table *known, const struct address *address)
{
    uint64_t key = hash_add(site->key, address->key);
    if (!table_get(known, key))
        VEC_PUSH(site->addresses, address);
    table_put(known, key, site);
}

static void add_source(cell_list *cells, size_t column, double source)
{
    if (source == NO_RANK)
        return;
    struct cell *cell = cell_for(cells, column);
    cell->value = cell->present && cell->value != source ? MANY_RANKS : source;
    cell->present = true;
}

/* A call from within a library, such as Fortran's write(), is shared out among the user's lines
 * that its traces have found. */
static void share_out(struct model *model, struct rank *rank, const struct value *value,
                      const struct table *callers, struct table *known)
{
    double all = 0;
    TABLE_EACH (const struct share, share, *callers)
        all += share->path ? share->seconds : 0;
    TABLE_EACH (const struct share, share, *callers) {
        if (!share->path || !(share->seconds > 0))
            continue;
        struct place *site = site_for(model, rank->step, value->address,
                                      frames_of(model->frames, share->path).items);
        struct value part = *value;
        part.value *= value->fold == FOLD_SUM || value->text ? share->seconds / all : 1;
        add_value(model, site, rank, &part, 0);
        add_address(site, known, value->address);
        if (value->column == model->time)
            add_route(model, site, share);
    }
}

static void take_site(struct model *model, struct rank *rank, const struct value *value,
                      struct table *known)
{
    const struct address *address = value->address;
    const struct frame *frame = frames_of(model->frames, address).items;
    const struct table *callers = evidence_shares(rank->process, address, model->callers);
    bool mpi = strcmp(address->class, "MpiSite") == 0;
    if (frame->foreign && callers && !mpi) {
        share_out(model, rank, value, callers, known);
        return;
    }
    struct place *site = site_for(model, rank->step, address, frame);
    add_address(site, known, address);
    if (mpi && value->column == model->source) {
        add_source(&site->cells, value->column, value->value);
        add_source(&places_on_rank(model, site, rank)->cells, value->column, value->value);
        return;
    }
    add_value(model, site, rank, value, time_at(model, rank, address));
    if (callers && value->column == model->time)
        TABLE_EACH (const struct share, share, *callers)
            add_route(model, site, share);
    if (!mpi)
        return;
    if (!table_get(&rank->step->site_at, address->key)) {
        table_put(&rank->step->sites, site->key, site);
        table_put(&rank->step->site_at, address->key, site);
        flows_add_driver(rank->step, frame);
    }
    if (value->column == model->time) {
        rank->mpi_time += value->value;
        rank->setup_time += address->kind == KIND_Setup ? value->value : 0;
    }
}

/* An MPI site stays whole, for its calls are matched as one. It is named after its main caller. */
static void name_foreign_site(struct place *site)
{
    struct table lines = {0};
    double most = 0;
    VEC_EACH (route, site->routes) {
        const struct frame *frame = route->path.items;
        double *seconds =
            table_ensure(&lines, hash_add(frame->key, (uint64_t)frame->line), sizeof *seconds);
        *seconds += route->seconds;
        if (*seconds > most) {
            most = *seconds;
            site->frame = *frame;
        }
    }
    table_free_values(&lines);
}

/* Functions and lines */

/* Code that was never seen to block, or to run, did so for no time. */
static void add_sampled(struct model *model, struct place *whole, struct rank *rank,
                        const struct value *value)
{
    const size_t columns[] = {model->time, model->blocked_time, model->samples};
    if (!places_on_rank(model, whole, rank)->cells.count)
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            add_value(model, whole, rank,
                      &(struct value){.column = columns[i], .experiment = CENSUS_EXPERIMENT}, 0);
    add_value(model, whole, rank, value, time_at(model, rank, value->address));
}

static void take_path(struct model *model, struct rank *rank, const struct value *value)
{
    struct step *step = rank->step;
    struct frame_list path = frames_of(model->frames, value->address);
    size_t owner = value->column == model->serial_time ? flows_serial_owner(step, path)
                                                       : flows_owner(step, path);
    const struct frame *frame = &path.items[owner];
    struct place *function = places_whole(
        model,
        (struct place){.key = frame->key, .step = step, .frame = *frame, .class = "Function"});
    struct place *line =
        places_whole(model, (struct place){.key = hash_add(frame->key, (uint64_t)frame->line),
                                           .step = step,
                                           .frame = *frame,
                                           .class = "Line"});
    if (!line->function) {
        line->function = function;
        VEC_PUSH(function->lines, line);
        table_put(&step->functions, function->key, function);
    }
    add_sampled(model, function, rank, value);
    add_sampled(model, line, rank, value);
    if (!is_profile(model, value))
        return;
    rank->mpi_time += unwrapped_routine(model, value) ? value->value : 0;
    struct route route = {{frame, path.count - owner}, value->value, value->address};
    VEC_PUSH(function->routes, route);
    VEC_PUSH(line->routes, route);
}

static void find_hottest_line(const struct model *model, struct place *function)
{
    double most = 0;
    VEC_EACH (line, function->lines) {
        double seconds =
            place_time(model, *line) + cell_of(&(*line)->cells, model->blocked_time)->value;
        if (seconds > most)
            function->frame = (*line)->frame;
        most = fmax(most, seconds);
    }
}

/* Which function owns a path depends on all the step's samples and sites, so those come first. */
void places_fill(struct model *model, struct step *step)
{
    struct table known = {0};
    VEC_EACH (rank, step->ranks) {
        TABLE_EACH (const struct value, value, (*rank)->process->values) {
            if (!(value->ranks > 0))
                continue;
            if (!value->address) {
                cells_add(&(*rank)->cells, value, (*rank)->process->facts.lifetime);
                cells_add(&step->cells, value, (*rank)->process->facts.lifetime);
            } else if (value->address->class) {
                take_site(model, *rank, value, &known);
            } else if (is_profile(model, value)) {
                flows_add(step, frames_of(model->frames, value->address), value->value);
            } else if (value->column == model->serial_time) {
                flows_add_serial(step, frames_of(model->frames, value->address), value->value);
            }
        }
    }
    table_free(&known);
    VEC_EACH (rank, step->ranks)
        TABLE_EACH (const struct value, value, (*rank)->process->values)
            if (value->address && !value->address->class && value->ranks > 0)
                take_path(model, *rank, value);
    if (step->pool)
        means_fill(model, step);
    TABLE_EACH (struct place, function, step->functions)
        find_hottest_line(model, function);
    TABLE_EACH (struct place, site, step->sites)
        if (site->frame.foreign)
            name_foreign_site(site);
}
