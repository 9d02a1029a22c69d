#include "engine/model.h"

#include "agents/wire/counters.h"
#include "base/hash.h"
#include "engine/nodes.h"
#include "engine/places.h"
#include "engine/pools.h"

#include <math.h>

/* Without MPI, a process counts if it works this much of what the busiest does; a shell does
 * not. */
static const double WORKING_SHARE = 0.05;

bool is_launcher(const struct process *process)
{
    static const char *const names[] = {
        "mpirun", "mpiexec", "orterun", "orted",           "prterun",           "prted",
        "prte",   "srun",    "salloc",  "hydra_pmi_proxy", "hydra_bstrap_proxy"};
    const char *name = process->facts.program ? basename(process->facts.program) : "";
    size_t length = strcspn(name, "."); /* mpirun.openmpi, mpiexec.hydra */
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (length == strlen(names[i]) && strncmp(name, names[i], length) == 0)
            return true;
    return false;
}

bool is_profile(const struct model *model, const struct value *value)
{
    return value->address && !value->address->class &&
           (value->column == model->time || value->column == model->blocked_time);
}

double sampled_time(const struct model *model, const struct process *process)
{
    double seconds = 0;
    TABLE_EACH (const struct value, value, process->values)
        seconds += value->column == model->time && is_profile(model, value) ? value->value : 0;
    return seconds;
}

double place_time(const struct model *model, const struct place *place)
{
    return cell_of(&place->cells, model->time)->value;
}

uint64_t place_name_key(const struct place *place, bool with_line)
{
    const struct frame *frame = &place->whole->frame;
    uint64_t key = hash_text(
        hash_text(hash_text((uint64_t)place->step->id, place->class), place->call), place->label);
    key = frame->function ? hash_text(key, frame->function) : hash_add(key, place->key);
    return hash_add(key, with_line ? 1 + (uint64_t)frame->line : 0);
}

double model_cores(const struct model *model)
{
    double most = 0;
    VEC_EACH (step, model->steps) {
        double cores = 0;
        VEC_EACH (rank, (*step)->ranks)
            cores += (*rank)->weight * (*rank)->threads;
        most = fmax(most, cores);
    }
    return most;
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
    return found && number != POOL_RANK ? *found : NULL;
}

static struct step *add_step(struct model *model, uint64_t world)
{
    struct step *step = arena_alloc(&model->arena, sizeof *step);
    VEC_PUSH(model->steps, step);
    step->id = (int)model->steps.count;
    step->world = world;
    return step;
}

static struct rank *add_rank(struct model *model, struct step *step, const struct process *process,
                             double weight)
{
    struct rank *rank = arena_alloc(&model->arena, sizeof *rank);
    *rank = (struct rank){.process = process,
                          .step = step,
                          .weight = weight,
                          .number = step->world ? (int)process->facts.rank : (int)step->ranks.count,
                          .threads = process->facts.threads ? (int)process->facts.threads : 1};
    VEC_PUSH(step->ranks, rank);
    step->size = step->world ? (int)process->facts.size : (int)step->ranks.count;
    step->core_time += process->facts.lifetime * rank->threads * weight;
    step->measured += weight;
    return rank;
}

static struct step *step_for(struct model *model, struct table *steps, uint64_t world)
{
    if (!table_get(steps, world))
        table_put(steps, world, add_step(model, world));
    return table_get(steps, world);
}

/* Steps are numbered in the order in which their first ranks were announced. */
static void find_worlds(struct model *model, struct evidence *evidence)
{
    struct table steps = {0};
    TABLE_EACH (const struct process, process, evidence->ranks)
        add_rank(model, step_for(model, &steps, process->facts.world), process, 1);
    TABLE_EACH (struct pool, pool, evidence->pools) {
        pool_settle(pool);
        if (!(pool->ranks > 0))
            continue;
        struct step *step = step_for(model, &steps, pool->process.facts.world);
        step->pool = pool;
        add_rank(model, step, &pool->process, pool->ranks)->number = POOL_RANK;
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
            add_rank(model, step, process, 1);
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
    for (size_t i = 0; i < step->ranks.count; i++)
        step->ranks.items[i]->index = i;
    places_fill(model, step);
    VEC_EACH (rank, step->ranks)
        count_peers(step, *rank);
    model->core_time += step->core_time;
}

struct model *model_create(struct evidence *evidence, struct frames *frames, double wall_time)
{
    struct model *model = xcalloc(1, sizeof *model);
    *model = (struct model){.evidence = evidence, .frames = frames, .wall_time = wall_time};
    model->time = evidence_column(evidence, "time");
    model->blocked_time = evidence_column(evidence, "blocked_time");
    model->faulting_time = evidence_column(evidence, "faulting_time");
    model->unsampled_time = evidence_column(evidence, UNSAMPLED_TIME);
    model->refused_threads = evidence_column(evidence, REFUSED_THREADS);
    model->samples = evidence_column(evidence, "samples");
    model->serial_time = evidence_column(evidence, "serial_time");
    model->calls = evidence_column(evidence, "calls");
    model->source = evidence_column(evidence, "source");
    model->callers = evidence_column(evidence, CALLERS);
    model->entries = evidence_column(evidence, "entries");
    model->is_focus = evidence_column(evidence, "is_focus");
    model->peak_memory = evidence_column(evidence, "peak_memory");
    find_worlds(model, evidence);
    if (!model->steps.count)
        find_workers(model);
    VEC_EACH (step, model->steps) {
        fill_step(model, *step);
        nodes_fill(model, *step, evidence);
    }
    return model;
}

void model_destroy(struct model *model)
{
    if (!model)
        return;
    VEC_EACH (place, model->places) {
        VEC_FREE((*place)->ranks);
        VEC_FREE((*place)->addresses);
        VEC_FREE((*place)->cells);
        VEC_FREE((*place)->routes);
        VEC_FREE((*place)->lines);
    }
    VEC_EACH (step, model->steps) {
        VEC_EACH (rank, (*step)->ranks) {
            VEC_FREE((*rank)->cells);
            VEC_FREE((*rank)->places);
        }
        VEC_FREE((*step)->ranks);
        VEC_FREE((*step)->cells);
        table_free(&(*step)->places);
        table_free(&(*step)->sites);
        table_free(&(*step)->functions);
        table_free(&(*step)->site_at);
        table_free(&(*step)->nodes);
        table_free_values(&(*step)->flows);
    }
    VEC_FREE(model->places);
    VEC_FREE(model->steps);
    arena_free(&model->arena);
    free(model);
}
