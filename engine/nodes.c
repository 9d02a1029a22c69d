#include "engine/nodes.h"

#include "base/hash.h"
#include "engine/binding.h"
#include "engine/places.h"
#include "engine/pools.h"

#include <math.h>

struct load {
    struct place *place;
    double ranks, computing, least;
};

static uint64_t host_key(const struct evidence *evidence, size_t node)
{
    const char *host = evidence->nodes.items[node].host;
    return *host ? hash_text(0, host) : node;
}

static void add_node(struct step *step, const struct evidence *evidence, size_t node)
{
    table_put(&step->nodes, step->world ? node : host_key(evidence, node),
              &evidence->nodes.items[node]);
}

static struct load *load_of(struct table *loads, struct model *model, struct step *step,
                            size_t node)
{
    struct load *load = table_ensure(loads, node, sizeof *load);
    if (load->place)
        return load;
    uint64_t key = hash_text(host_key(model->evidence, node), "Node");
    const char *host = model->evidence->nodes.items[node].host;
    load->place = places_whole(
        model,
        (struct place){.key = table_get(&step->places, key) ? hash_add(key, node) : key,
                       .step = step,
                       .class = "Node",
                       .label = *host ? host : arena_printf(&model->arena, "node %zu", node)});
    load->least = INFINITY;
    return load;
}

static void set(struct evidence *evidence, struct place *place, const char *name, double value)
{
    cells_add(&place->cells,
              &(struct value){.column = evidence_column(evidence, name),
                              .value = value,
                              .experiment = CENSUS_EXPERIMENT},
              0);
}

static int compare_loads(const void *left, const void *right)
{
    const struct load *a = ((const struct table_entry *)left)->value;
    const struct load *b = ((const struct table_entry *)right)->value;
    return (a->computing / a->ranks > b->computing / b->ranks) -
           (a->computing / a->ranks < b->computing / b->ranks);
}

static void add_places(struct model *model, struct step *step, struct evidence *evidence)
{
    struct table loads = {0};
    VEC_EACH (rank, step->ranks) {
        if ((*rank)->number == POOL_RANK)
            continue;
        struct load *load = load_of(&loads, model, step, (*rank)->process->node);
        double computing = fmax((*rank)->process->facts.lifetime - (*rank)->mpi_time, 0);
        *load = (struct load){load->place, load->ranks + 1, load->computing + computing,
                              fmin(load->least, computing)};
        places_on_rank(model, load->place, *rank);
    }
    for (size_t i = 0; step->pool && i < step->pool->parts.entries.count; i++) {
        const struct pool_part *part = step->pool->parts.entries.items[i].value;
        struct load *load = load_of(&loads, model, step, part->node);
        *load = (struct load){load->place, fmax((double)part->summary.ranks, 1),
                              part->summary.computing, part->summary.least_computing};
    }
    VEC_EACH (entry, loads.entries) {
        const struct load *load = entry->value;
        const struct wire_machine *machine = &evidence->nodes.items[entry->key].machine;
        set(evidence, load->place, "rank_count", load->ranks);
        set(evidence, load->place, "computing", load->computing / load->ranks);
        set(evidence, load->place, "least_computing", load->least);
        set(evidence, load->place, "clock_error", machine->kernel ? machine->clock_error : NAN);
    }
    VEC_SORT(loads.entries, compare_loads);
    if (loads.entries.count)
        step->typical_node =
            ((struct load *)loads.entries.items[(loads.entries.count - 1) / 2].value)->place;
    table_free_values(&loads);
}

void nodes_fill(struct model *model, struct step *step, struct evidence *evidence)
{
    VEC_EACH (rank, step->ranks)
        add_node(step, evidence, (*rank)->process->node);
    for (size_t i = 0; step->pool && i < step->pool->parts.entries.count; i++)
        add_node(step, evidence, step->pool->parts.entries.items[i].key);
    if (step->world && step->nodes.entries.count > 1)
        add_places(model, step, evidence);
}

int nodes_count(const struct model *model)
{
    struct table hosts = {0};
    size_t most = 0;
    VEC_EACH (step, model->steps) {
        most = (*step)->nodes.entries.count > most ? (*step)->nodes.entries.count : most;
        TABLE_EACH (struct node, node, (*step)->nodes)
            table_put(&hosts,
                      host_key(model->evidence, (size_t)(node - model->evidence->nodes.items)),
                      node);
    }
    most = hosts.entries.count > most ? hosts.entries.count : most;
    table_free(&hosts);
    return (int)most;
}

struct asl_value typical_node(struct model *model, const void *object)
{
    (void)model;
    return asl_object(((const struct step *)object)->typical_node);
}

struct asl_value process_host(struct model *model, const void *object)
{
    const struct rank *rank = object;
    const char *host = model->evidence->nodes.items[rank->process->node].host;
    return asl_text(rank->number != POOL_RANK && *host ? host : NULL);
}
