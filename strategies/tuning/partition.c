/* METIS keeps to the sizes only roughly, and may stop short of the best cut. So it is asked with
 * several seeds, each answer is brought to the sizes, and the best is annealed. */
#include "strategies/tuning/partition.h"

#ifdef HAVE_METIS

#include "base/arena.h"
#include "base/random.h"

#include <math.h>
#include <metis.h>
#include <stdbool.h>
#include <string.h>

enum {
    MOST_SEEDS = 20,
    FEWEST_SEEDS = 2,
    SEED_WORK = 50000,
    WORK_PER_EDGE = 8000,
    MOST_WORK = 100000000
};

struct cutting {
    const struct graph *graph;
    int count;           /* of the parts that are not empty, which `parts` numbers anew */
    int *labels;         /* their numbers outside */
    int *sizes, *firsts; /* of each part, and the sum of the sizes before it */
    int *parts, *best;
    double least; /* the weight of the best cut */
    int64_t work; /* the edges that swaps may still look at */
    struct arena arena;
};

static double cut_weight(const struct graph *graph, const int *parts)
{
    double weight = 0;
    VEC_EACH (edge, graph->edges)
        weight += parts[edge->from] != parts[edge->to] ? edge->weight : 0;
    return weight;
}

/* What the cut loses if the vertex moves to that part. */
static double gain(struct cutting *c, int vertex, int part)
{
    double sum = 0;
    for (size_t i = c->graph->starts[vertex]; i < c->graph->starts[vertex + 1]; i++, c->work--) {
        const struct graph_edge *edge = &c->graph->edges.items[i];
        sum += edge->weight *
               ((c->parts[edge->to] == part) - (c->parts[edge->to] == c->parts[vertex]));
    }
    return sum;
}

static void restore_sizes(struct cutting *c)
{
    int *room = arena_copy(&c->arena, c->sizes, (size_t)c->count * sizeof *room);
    for (int vertex = 0; vertex < c->graph->vertices; vertex++)
        room[c->parts[vertex]]--;
    for (int part = 0; part < c->count; part++) {
        for (; room[part] > 0; room[part]--) {
            int best = 0;
            double most = -INFINITY;
            for (int vertex = 0; vertex < c->graph->vertices; vertex++) {
                double won = room[c->parts[vertex]] < 0 ? gain(c, vertex, part) : -INFINITY;
                best = won > most ? vertex : best;
                most = fmax(most, won);
            }
            room[c->parts[best]]++;
            c->parts[best] = part;
        }
    }
}

/* Swaps vertices across the cut. A swap that loses is taken too, ever more rarely. */
static void anneal(struct cutting *c, double heat, struct random *random)
{
    const struct graph *graph = c->graph;
    int *members = arena_alloc(&c->arena, 2 * (size_t)graph->vertices * sizeof(int)),
        *seats = members + graph->vertices;
    int *taken = arena_alloc(&c->arena, (size_t)c->count * sizeof(int));
    double mean = 0, work = fmin(MOST_WORK, WORK_PER_EDGE * (double)graph->edges.count);
    VEC_EACH (edge, graph->edges)
        mean += edge->weight / (double)graph->edges.count;
    for (int i = 0; i < graph->vertices; i++)
        members[seats[i] = c->firsts[c->parts[i]] + taken[c->parts[i]]++] = i;
    for (c->work = (int64_t)work; c->work-- > 0;) {
        const struct graph_edge *edge =
            &graph->edges.items[random_below(random, graph->edges.count)];
        int vertex = edge->from, home = c->parts[vertex], part = c->parts[edge->to];
        if (home == part)
            continue;
        int other = members[c->firsts[part] + (int)random_below(random, (size_t)c->sizes[part])];
        double won = gain(c, vertex, part);
        c->parts[vertex] = part;
        won += gain(c, other, home);
        double allowance = heat * mean * (double)c->work / work;
        if (won < 0 && (-won > 12 * allowance || won < allowance * log(random_uniform(random)))) {
            c->parts[vertex] = home;
            continue;
        }
        int seat = seats[vertex];
        c->parts[other] = home;
        members[seats[vertex] = seats[other]] = vertex;
        members[seats[other] = seat] = other;
    }
}

static bool ask_metis(struct cutting *c, int seed)
{
    const struct graph *graph = c->graph;
    idx_t vertices = graph->vertices, count = c->count, one = 1, cut, options[METIS_NOPTIONS];
    idx_t *starts =
        arena_alloc(&c->arena, (2 * (size_t)vertices + 1 + 2 * graph->edges.count) * sizeof(idx_t));
    idx_t *parts = starts + vertices + 1, *ends = parts + vertices,
          *weights = ends + graph->edges.count;
    real_t *shares = arena_alloc(&c->arena, (size_t)count * sizeof *shares);
    for (int i = 0; i <= vertices; i++)
        starts[i] = (idx_t)graph->starts[i];
    for (size_t i = 0; i < graph->edges.count; i++) {
        ends[i] = graph->edges.items[i].to;
        weights[i] = graph_units(graph, &graph->edges.items[i]);
    }
    for (int i = 0; i < count; i++)
        shares[i] = (real_t)c->sizes[i] / (real_t)vertices;
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = seed;
    options[METIS_OPTION_NCUTS] = seed % 2 ? 16 : 2;
    bool done = METIS_PartGraphRecursive(&vertices, &one, starts, ends, NULL, NULL, weights, &count,
                                         shares, NULL, options, &cut, parts) == METIS_OK;
    for (int i = 0; done && i < vertices; i++)
        c->parts[i] = (int)parts[i];
    return done;
}

/* Takes the present parts as the best, if they are. */
static void keep_if_best(struct cutting *c)
{
    double weight = cut_weight(c->graph, c->parts);
    if (weight < c->least)
        memcpy(c->best, c->parts, (size_t)c->graph->vertices * sizeof(int));
    c->least = fmin(c->least, weight);
    arena_reset(&c->arena);
}

void partition_improve(const struct graph *graph, int *parts)
{
    static const double heats[] = {1.6, 1, 0.3};
    size_t vertices = (size_t)graph->vertices;
    struct cutting c = {graph, .labels = xcalloc(5 * vertices, sizeof(int)),
                        .least = cut_weight(graph, parts)};
    c.sizes = c.labels + vertices;
    c.firsts = c.sizes + vertices;
    c.parts = c.firsts + vertices;
    c.best = c.parts + vertices;
    for (size_t i = 0; i < vertices; i++) {
        if (!i || parts[i] != parts[i - 1]) {
            c.firsts[c.count] = (int)i;
            c.labels[c.count++] = parts[i];
        }
        c.sizes[c.best[i] = c.count - 1]++;
    }
    bool open = c.count > 1 && c.count < graph->vertices;
    double seeds = fmin(MOST_SEEDS, fmax(FEWEST_SEEDS, SEED_WORK / (double)graph->edges.count));
    for (int seed = 1; open && seed <= seeds && ask_metis(&c, seed); seed++) {
        restore_sizes(&c);
        keep_if_best(&c);
    }
    for (size_t i = 0; open && i < COUNT_OF(heats); i++) {
        memcpy(c.parts, c.best, vertices * sizeof(int));
        anneal(&c, heats[i], &(struct random){i});
        keep_if_best(&c);
    }
    for (size_t i = 0; i < vertices; i++)
        parts[i] = c.labels[c.best[i]];
    free(c.labels);
    arena_free(&c.arena);
}

#endif
