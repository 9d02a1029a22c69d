/* A loop is the instructions that can both reach the hot one and be reached from it. Without the
 * edges to its heads, the same gives the next loop within. */
#include "engine/nests.h"

#include <string.h>

enum { DEEPEST = 8 };
static const double NEST_SHARE = 0.7; /* of its time, that a nest spends in the inner loop */

struct graph {
    const instruction_list *function;
    long count, (*successors)[2];
    long *first_in, *next_in; /* lists of the edges into each; edge 2i + k is successors[i][k] */
};

struct loop {
    bool *members, *heads;
    double seconds;
    size_t size;
};

long nest_index(const instruction_list *function, uint64_t address)
{
    size_t low = 0, high = function->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct instruction *instruction = &function->items[middle];
        if (address - instruction->address < instruction->size)
            return (long)middle;
        *(address < instruction->address ? &high : &low) =
            middle + (address >= instruction->address);
    }
    return -1;
}

static struct graph graph_of(const instruction_list *function)
{
    struct graph graph = {
        function, (long)function->count, xcalloc(function->count, sizeof *graph.successors),
        xcalloc(function->count, sizeof(long)), xcalloc(2 * function->count, sizeof(long))};
    memset(graph.first_in, -1, function->count * sizeof(long));
    for (long i = 0; i < graph.count; i++) {
        const struct instruction *each = &function->items[i];
        bool on = each->flow != FLOW_JUMP && each->flow != FLOW_RETURN,
             away = each->flow == FLOW_JUMP || each->flow == FLOW_BRANCH;
        graph.successors[i][0] = on && i + 1 < graph.count ? i + 1 : -1;
        graph.successors[i][1] = away && each->target ? nest_index(function, each->target) : -1;
        for (long edge = 2 * i; edge < 2 * i + 2; edge++) {
            long to = graph.successors[i][edge % 2];
            if (to < 0)
                continue;
            graph.next_in[edge] = graph.first_in[to];
            graph.first_in[to] = edge;
        }
    }
    return graph;
}

static bool is_open(const struct loop *around, long index)
{
    return index >= 0 && (!around || (around->members[index] && !around->heads[index]));
}

static void reach(const struct graph *graph, const struct loop *around, long from, bool forwards,
                  bool *reached)
{
    VEC(long) fresh = {0};
    if (is_open(around, from))
        VEC_PUSH(fresh, from);
    while (fresh.count) {
        long at = fresh.items[--fresh.count];
        for (long edge = forwards ? 2 * at : graph->first_in[at]; edge >= 0;
             edge = !forwards  ? graph->next_in[edge]
                    : edge % 2 ? -1
                               : edge + 1) {
            long other = forwards ? graph->successors[at][edge % 2] : edge / 2;
            if (is_open(around, other) && !reached[other]) {
                reached[other] = true;
                VEC_PUSH(fresh, other);
            }
        }
    }
    VEC_FREE(fresh);
}

/* Its size is 0 if there is none. */
static struct loop loop_within(const struct graph *graph, const struct loop *around, long hot,
                               const double *seconds)
{
    size_t count = (size_t)graph->count;
    struct loop loop = {xcalloc(count, sizeof(bool)), xcalloc(count, sizeof(bool)), 0, 0};
    reach(graph, around, hot, true, loop.members);
    reach(graph, around, hot, false, loop.heads);
    for (size_t i = 0; i < count; i++) {
        loop.members[i] &= loop.heads[i];
        loop.seconds += loop.members[i] ? seconds[i] : 0;
        loop.size += loop.members[i];
        loop.heads[i] = false;
    }
    bool entered = false;
    for (size_t i = 0; i < count; i++) {
        const struct instruction *each = &graph->function->items[i];
        for (int k = 0; k < 2 && !loop.members[i] && !each->filler; k++) {
            long next = graph->successors[i][k];
            while (next >= 0 && !loop.members[next] && graph->function->items[next].filler)
                next = graph->successors[next][0];
            if (next >= 0 && loop.members[next])
                entered = loop.heads[next] = true;
        }
    }
    const bool *first = memchr(loop.members, true, count);
    if (!entered && first)
        loop.heads[first - loop.members] = true;
    return loop;
}

static void loop_free(struct loop *loop)
{
    free(loop->members);
    free(loop->heads);
}

/* Keeps what goes round without a call. */
static void shed_calls(const struct graph *graph, struct loop *loop, long hot,
                       const double *seconds)
{
    struct loop open = {loop->members, xcalloc((size_t)graph->count, sizeof(bool)), 0, 0};
    for (long i = 0; i < graph->count; i++)
        open.members[i] &= graph->function->items[i].flow != FLOW_CALL;
    struct loop rest = loop_within(graph, &open, hot, seconds);
    for (long i = 0; i < graph->count; i++)
        rest.heads[i] = rest.members[i] && loop->heads[i];
    loop_free(&open);
    free(loop->heads);
    *loop = rest;
}

/* Compilers split a loop that has a branch into what looks like one within another. */
static bool is_mere_part(const struct graph *graph, const struct loop *part,
                         const struct loop *whole, const double *seconds)
{
    long hottest = -1;
    for (long i = 0; i < graph->count; i++)
        if (whole->members[i] && !part->members[i] &&
            (hottest < 0 || seconds[i] > seconds[hottest]))
            hottest = i;
    if (hottest < 0 || part->seconds >= NEST_SHARE * whole->seconds)
        return false;
    struct loop sibling = loop_within(graph, whole, hottest, seconds);
    loop_free(&sibling);
    return !sibling.size;
}

static long assign_roles(const struct graph *graph, const struct loop *inner,
                         const struct loop *nest, uint8_t *roles)
{
    long head = -1;
    for (long i = graph->count - 1; i >= 0; i--) {
        const long *next = graph->successors[i];
        bool enters =
            (next[0] >= 0 && nest->members[next[0]]) || (next[1] >= 0 && nest->members[next[1]]);
        roles[i] = inner->members[i]  ? NEST_INNER
                   : nest->members[i] ? NEST_OUTER
                   : enters           ? NEST_ENTRY
                                      : NEST_OUTSIDE;
        head = inner->heads[i] ? i : head;
    }
    return head;
}

long nest_find(const instruction_list *function, const double *seconds, size_t hot, size_t most,
               uint8_t *roles)
{
    struct graph graph = graph_of(function);
    struct loop loops[DEEPEST];
    int depth = 0;
    for (; depth < DEEPEST; depth++) {
        loops[depth] = loop_within(&graph, depth ? &loops[depth - 1] : NULL, (long)hot, seconds);
        if (loops[depth].size)
            continue;
        loop_free(&loops[depth]);
        break;
    }
    long head = -1;
    if (depth) {
        int inner = depth - 1;
        while (inner && is_mere_part(&graph, &loops[inner], &loops[inner - 1], seconds))
            inner--;
        for (int i = 0; i <= inner; i++)
            shed_calls(&graph, &loops[i], (long)hot, seconds);
        int nest = inner;
        while (nest && loops[inner].seconds >= NEST_SHARE * loops[nest - 1].seconds &&
               loops[nest - 1].size <= most)
            nest--;
        head = assign_roles(&graph, &loops[inner], &loops[nest], roles);
    }
    while (depth)
        loop_free(&loops[--depth]);
    free(graph.successors);
    free(graph.first_in);
    free(graph.next_in);
    return head;
}

bool nest_copy(const instruction_list *function, const uint8_t *roles, long head,
               struct study *study)
{
    study->count = study->head = 0;
    for (size_t i = 0; i < function->count; i++) {
        const struct instruction *instruction = &function->items[i];
        if (roles[i] == NEST_OUTSIDE)
            continue;
        if (study->count == MOST_CODE)
            return false;
        study->head = (long)i == head ? study->count : study->head;
        struct studied *studied = &study->code[study->count++];
        *studied =
            (struct studied){instruction->address, .size = instruction->size,
                             .inner = roles[i] == NEST_INNER, .entry = roles[i] == NEST_ENTRY};
        memcpy(studied->bytes, instruction->bytes, instruction->size);
    }
    return true;
}
