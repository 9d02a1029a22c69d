/* METIS keeps to the sizes only roughly, and may stop short of the best cut. So it is asked with
 * several seeds, and each answer is brought to the sizes and improved by swaps. */
#include "strategies/tuning/partition.h"

#ifdef HAVE_METIS

#include "base/arena.h"

#include <math.h>
#include <metis.h>
#include <stdbool.h>

enum { MOST_SEEDS = 200, FEWEST_SEEDS = 2, SEED_WORK = 2000000, SWAP_WORK = 200 };

struct cutting {
    const struct graph *graph;
    int count;   /* of the parts that are not empty, which `parts` numbers anew */
    int *labels; /* their numbers outside */
    int *sizes, *parts;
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

/* Moves the vertex to the part, if one of those there can take its place with a gain. */
static bool try_swap(struct cutting *c, int vertex, int part)
{
    int home = c->parts[vertex], best = -1;
    double first = part == home ? -1 : gain(c, vertex, part), most = 0;
    if (first < 0)
        return false;
    c->parts[vertex] = part;
    c->work -= c->graph->vertices / 8;
    for (int other = 0; other < c->graph->vertices; other++) {
        double won = other != vertex && c->parts[other] == part ? first + gain(c, other, home) : 0;
        best = won > most ? other : best;
        most = fmax(most, won);
    }
    c->parts[best < 0 ? vertex : best] = home;
    return best >= 0;
}

static void swap_while_better(struct cutting *c)
{
    c->work = SWAP_WORK * (int64_t)c->graph->edges.count;
    for (bool better = true; better;) {
        better = false;
        VEC_EACH (edge, c->graph->edges)
            better |= c->work > 0 && try_swap(c, edge->from, c->parts[edge->to]);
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

void partition_improve(const struct graph *graph, int *parts)
{
    size_t vertices = (size_t)graph->vertices;
    struct cutting c = {graph, .labels = xcalloc(3 * vertices, sizeof(int))};
    c.sizes = c.labels + vertices;
    c.parts = c.sizes + vertices;
    for (size_t i = 0; i < vertices; i++) {
        if (!i || parts[i] != parts[i - 1])
            c.labels[c.count++] = parts[i];
        c.sizes[c.count - 1]++;
    }
    double least = cut_weight(graph, parts);
    double seeds =
        fmin(MOST_SEEDS, fmax(FEWEST_SEEDS, SEED_WORK / (double)(graph->edges.count * 8 + 1)));
    for (int seed = 1;
         seed <= seeds && c.count > 1 && c.count < graph->vertices && ask_metis(&c, seed); seed++) {
        restore_sizes(&c);
        swap_while_better(&c);
        double weight = cut_weight(graph, c.parts);
        for (size_t i = 0; weight < least && i < vertices; i++)
            parts[i] = c.labels[c.parts[i]];
        least = fmin(least, weight);
        arena_reset(&c.arena);
    }
    free(c.labels);
    arena_free(&c.arena);
}

#endif
