#include "engine/model.h"

#include "base/hash.h"
#include "engine/flows.h"

#include <math.h>

/* Without MPI, a process counts if it works this much of what the busiest does; a shell does
 * not. */
static const double WORKING_SHARE = 0.05;

bool is_launcher(const struct process *process)
{
    static const char *const names[] = {"mpirun",  "mpiexec",        "orterun", "orted",
                                        "prterun", "prted",          "prte",    "srun",
                                        "salloc",  "hydra_pmi_proxy"};
    const char *name = process->facts.program ? basename(process->facts.program) : "";
    size_t length = strcspn(name, "."); /* mpirun.openmpi, mpiexec.hydra */
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (length == strlen(names[i]) && strncmp(name, names[i], length) == 0)
            return true;
    return false;
}

double sampled_time(const struct model *model, const struct process *process)
{
    double seconds = 0;
    TABLE_EACH (const struct value, value, process->values)
        seconds += value->column == model->time && !value->address->call ? value->value : 0;
    return seconds;
}

double place_time(const struct model *model, const struct place *place)
{
    return place->cells[model->time].value;
}

static int compare_ranks(const void *a, const void *b)
{
    int left = (*(struct rank *const *)a)->number, right = (*(struct rank *const *)b)->number;
    return (left > right) - (left < right);
}

const struct rank *step_rank(const struct step *step, int64_t number)
{
    const struct rank *key = &(struct rank){.number = (int)number};
    struct rank *const *found =
        bsearch(&key, step->ranks.items, step->ranks.count, sizeof key, compare_ranks);
    return found ? *found : NULL;
}

static struct step *add_step(struct model *model, uint64_t world)
{
    struct step *step = arena_alloc(&model->arena, sizeof *step);
    VEC_PUSH(model->steps, step);
    step->id = (int)model->steps.count;
    step->world = world;
    return step;
}

static void add_rank(struct model *model, struct step *step, const struct process *process)
{
    struct rank *rank = arena_alloc(&model->arena, sizeof *rank);
    *rank = (struct rank){.process = process,
                          .step = step,
                          .number = step->world ? (int)process->facts.rank : (int)step->ranks.count,
                          .threads = process->facts.threads ? (int)process->facts.threads : 1};
    VEC_PUSH(step->ranks, rank);
    step->size = step->world ? (int)process->facts.size : (int)step->ranks.count;
    step->core_time += process->facts.lifetime * rank->threads;
}

/* Steps are numbered in the order in which their first ranks were announced. */
static void find_worlds(struct model *model)
{
    struct table steps = {0};
    TABLE_EACH (const struct process, process, model->evidence->ranks) {
        if (!table_get(&steps, process->facts.world))
            table_put(&steps, process->facts.world, add_step(model, process->facts.world));
        add_rank(model, table_get(&steps, process->facts.world), process);
    }
    table_free(&steps);
}

/* A program that only sleeps or waits is its longest-lived process. */
static void find_workers(struct model *model)
{
    const struct process *longest = NULL;
    double busiest = 0;
    TABLE_EACH (const struct process, process, model->evidence->processes) {
        if (is_launcher(process))
            continue;
        busiest = fmax(busiest, sampled_time(model, process));
        if (!longest || process->facts.lifetime > longest->facts.lifetime)
            longest = process;
    }
    if (!longest)
        return;
    struct step *step = add_step(model, 0);
    TABLE_EACH (const struct process, process, model->evidence->processes)
        if (busiest > 0
                ? !is_launcher(process) && sampled_time(model, process) >= WORKING_SHARE * busiest
                : process == longest)
            add_rank(model, step, process);
}

static struct place *add_place(struct model *model, struct place place)
{
    place.cells = arena_alloc(&model->arena, model->evidence->columns.count * sizeof *place.cells);
    struct place *added = arena_copy(&model->arena, &place, sizeof place);
    added->whole = place.whole ? place.whole : added;
    VEC_PUSH(model->places, added);
    return added;
}

/* Ranks are taken in one after the other, so a place's part on this rank can only be its last. */
static struct place *on_rank(struct model *model, struct place *whole, const struct rank *rank)
{
    if (!whole->ranks.count || whole->ranks.items[whole->ranks.count - 1]->rank != rank)
        VEC_PUSH(whole->ranks, add_place(model, (struct place){.key = whole->key,
                                                               .step = whole->step,
                                                               .call = whole->call,
                                                               .kind = whole->kind,
                                                               .whole = whole,
                                                               .rank = rank}));
    return whole->ranks.items[whole->ranks.count - 1];
}

/* The compiler may copy a call, but to the user it stays one line. */
static struct place *site_for(struct model *model, struct step *step, const struct address *address)
{
    struct place *site = table_get(&step->site_at, address->key);
    if (site)
        return site;
    const struct frame *frame = frames_of(model->frames, address).items;
    uint64_t key = hash_add(hash_text(frame->key, address->call),
                            frame->function ? (uint64_t)frame->line : address->offset);
    if (!(site = table_get(&step->sites, key))) {
        site = add_place(model, (struct place){.key = key,
                                               .step = step,
                                               .frame = *frame,
                                               .call = address->call,
                                               .kind = address->kind});
        table_put(&step->sites, key, site);
        flows_add_driver(step, frame);
    }
    VEC_PUSH(site->addresses, address);
    table_put(&step->site_at, address->key, site);
    return site;
}

static void add_value(struct place *place, const struct value *value, double seconds)
{
    struct cell *cell = &place->cells[value->column];
    cell->first =
        cell->present && cell->first < value->experiment ? cell->first : value->experiment;
    cell->last = cell->last > value->experiment ? cell->last : value->experiment;
    cell->present = true;
    cell->value += value->value;
    cell->examined += value->coverage * seconds;
    cell->judged += fmax(seconds - value->blind, 0);
    cell->calls += value->calls;
}

static void add_source(struct cell *cell, double source)
{
    if (source != NO_RANK)
        *cell = (struct cell){
            .present = true, .value = cell->present && cell->value != source ? MANY_RANKS : source};
}

static void take_sites(struct model *model, struct rank *rank)
{
    const struct table *values = &rank->process->values;
    TABLE_EACH (const struct value, value, *values) {
        const struct address *address = value->address;
        if (!address->call) {
            if (value->column != model->samples)
                flows_add(rank->step, frames_of(model->frames, address), value->value);
            continue;
        }
        struct place *whole = site_for(model, rank->step, address);
        struct place *part = on_rank(model, whole, rank);
        if (value->column == model->source) {
            add_source(&whole->cells[value->column], value->value);
            add_source(&part->cells[value->column], value->value);
            continue;
        }
        const struct value *time = table_get(values, hash_add(address->key, model->time));
        add_value(whole, value, time ? time->value : 0);
        add_value(part, value, time ? time->value : 0);
        if (value == time) {
            rank->mpi_time += time->value;
            rank->setup_time += address->kind == KIND_Setup ? time->value : 0;
        }
    }
}

static struct place *function_for(struct model *model, struct step *step, const struct frame *frame)
{
    struct place *function = table_get(&step->functions, frame->key);
    if (!function) {
        function =
            add_place(model, (struct place){.key = frame->key, .step = step, .frame = *frame});
        table_put(&step->functions, frame->key, function);
    }
    return function;
}

/* A function that was never seen to block, or to run, did so for no time. */
static void add_sampled(const struct model *model, struct place *place, const struct value *value)
{
    const size_t columns[] = {model->time, model->blocked_time, model->samples};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        add_value(place,
                  &(struct value){.column = columns[i],
                                  .value = value->column == columns[i] ? value->value : 0,
                                  .experiment = value->experiment},
                  0);
}

static void take_functions(struct model *model, struct rank *rank, struct table *lines)
{
    TABLE_EACH (const struct value, value, rank->process->values) {
        if (value->address->call)
            continue;
        struct frame_list path = frames_of(model->frames, value->address);
        const struct frame *frame = &path.items[flows_owner(rank->step, path)];
        struct place *whole = function_for(model, rank->step, frame);
        add_sampled(model, whole, value);
        add_sampled(model, on_rank(model, whole, rank), value);
        if (value->column == model->samples)
            continue;
        double *line =
            table_ensure(lines, hash_add(frame->key, (uint64_t)frame->line), sizeof *line);
        *line += value->value;
        if (*line > whole->hottest) {
            whole->hottest = *line;
            whole->frame = *frame;
        }
    }
}

static void count_peers(struct step *step, struct rank *rank)
{
    TABLE_EACH (const struct wire_traffic, traffic, rank->process->traffic) {
        if (traffic->to == (uint64_t)rank->number)
            continue;
        rank->destinations++;
        const struct rank *to = step_rank(step, (int64_t)traffic->to);
        if (to)
            step->ranks.items[to->index]->sources++;
    }
}

static void fill_step(struct model *model, struct step *step)
{
    VEC_SORT(step->ranks, compare_ranks);
    for (size_t i = 0; i < step->ranks.count; i++) {
        step->ranks.items[i]->index = i;
        take_sites(model, step->ranks.items[i]);
    }
    struct table lines = {0};
    VEC_EACH (rank, step->ranks) {
        take_functions(model, *rank, &lines);
        count_peers(step, *rank);
    }
    table_free_values(&lines);
    model->core_time += step->core_time;
}

struct model *model_create(struct evidence *evidence, struct frames *frames, double wall_time)
{
    struct model *model = xcalloc(1, sizeof *model);
    *model = (struct model){.evidence = evidence, .frames = frames, .wall_time = wall_time};
    model->time = evidence_column(evidence, "time");
    model->blocked_time = evidence_column(evidence, "blocked_time");
    model->samples = evidence_column(evidence, "samples");
    model->calls = evidence_column(evidence, "calls");
    model->source = evidence_column(evidence, "source");
    find_worlds(model);
    if (!model->steps.count)
        find_workers(model);
    VEC_EACH (step, model->steps)
        fill_step(model, *step);
    return model;
}

void model_destroy(struct model *model)
{
    if (!model)
        return;
    VEC_EACH (place, model->places) {
        VEC_FREE((*place)->ranks);
        VEC_FREE((*place)->addresses);
    }
    VEC_EACH (step, model->steps) {
        VEC_FREE((*step)->ranks);
        table_free(&(*step)->sites);
        table_free(&(*step)->functions);
        table_free(&(*step)->site_at);
        table_free_values(&(*step)->flows);
    }
    VEC_FREE(model->places);
    VEC_FREE(model->steps);
    arena_free(&model->arena);
    free(model);
}
