/* Follows a location through its regions, and gives its time to the nodes of its process's call
 * tree. */
#include "agents/import/calls.h"

#include "base/hash.h"

#include <math.h>

enum {
    MOST_NODES = 1 << 15, /* of a process; further call paths keep only their last step */
    DEEPEST = 1 << 16,    /* regions that are open; a trace that never leaves them passes this */
};

static bool is_site(const struct region *region)
{
    return region->role >= REGION_MPI;
}

static struct node *find_child(struct replay *trace, struct trace_process *process,
                               struct node *parent, const struct region *region, int line)
{
    uint64_t key = hash_add(hash_add(parent->key, region->key), (uint64_t)line);
    struct node *node = table_get(&process->nodes, key);
    if (node)
        return node;
    if (process->nodes.entries.count >= MOST_NODES && parent->parent && !is_site(region))
        return find_child(trace, process, &process->root, region, 0);
    node = table_ensure(&process->nodes, key, sizeof *node);
    *node = (struct node){.region = region, .parent = parent, .line = line, .key = key};
    if (is_site(region)) {
        node->site = xcalloc(1, sizeof *node->site);
        node->site->source = NO_RANK;
        node->site->yields = xcalloc(trace->import->program->pattern_count, sizeof(struct yield));
    }
    return node;
}

/* Programs repeat themselves, so the child is mostly the one that came next the last time. */
static struct node *child_of(struct replay *trace, struct trace_process *process,
                             struct node *parent, const struct region *region, int line)
{
    struct node *before = parent->recent, *node = before ? before->next : NULL;
    if (!node || node->region != region || node->line != line || node->parent != parent)
        node = find_child(trace, process, parent, region, line);
    if (before)
        before->next = node;
    return parent->recent = node;
}

void tree_spend(struct replay *trace, struct location *location, double time)
{
    if (isnan(location->time))
        location->first = location->time = time;
    if (!(time > location->time))
        return;
    double seconds = time - location->time;
    struct trace_process *process = location->process;
    struct node *node = location->top.node;
    bool master = location == process->locations.items[0];
    if (location->paused && !location->call) {
        process->paused += master ? seconds : 0;
    } else {
        node->seconds += seconds;
        if (!node->site) {
            node->serial_seconds += master && !location->teams ? seconds : 0;
            history_spend(trace, location, node, time);
        } else if (node->region->role == REGION_BARRIER) {
            location->in_barriers += seconds;
        } else if (node->region->role == REGION_LOCK) {
            team_wait_for_lock(trace, location, time);
        }
    }
    location->time = time;
}

static void descend(struct replay *trace, struct location *location, struct region *region,
                    int line)
{
    struct frame_entry *top = &location->top;
    if (region->role == REGION_PARALLEL)
        top->function = team_function(location);
    top->node = top->function;
    if (region->role == REGION_IGNORED)
        return;
    if (region != top->function->region) /* recursion is one node */
        top->node = child_of(trace, location->process, top->function, region, line);
    top->node->calls++;
    if (region->role == REGION_MPI) {
        call_begin(trace, location, top->node);
    } else if (region->role == REGION_BARRIER) {
        team_arrive(location, top->node);
    } else if (region->role == REGION_PARALLEL) {
        team_enter_region(location, top->node);
        top->node = top->function;
    } else if (region->role != REGION_LOCK) {
        top->function = top->node;
    }
}

/* What happens within an MPI call is part of it. */
void tree_enter(struct replay *trace, struct location *location, struct region *region, int line)
{
    if (!region || location->stack.count == DEEPEST)
        return;
    VEC_PUSH(location->stack, location->top);
    location->top.region = region;
    location->top.enter = location->time;
    location->top.before = location->in_barriers;
    if (!location->call)
        descend(trace, location, region, line);
}

static void pop(struct replay *trace, struct location *location)
{
    const struct frame_entry *top = &location->top;
    if (location->call && location->stack.count == location->call_depth)
        call_end(trace, location);
    else if (!location->call && top->region->role == REGION_BARRIER)
        team_depart(trace, location, top);
    else if (!location->call && top->region->role == REGION_PARALLEL)
        team_leave_region(location, top);
    location->top = location->stack.items[--location->stack.count];
}

/* Regions that were left open end with the one around them. One that was
 * entered while measurement was off is passed over. */
void tree_leave(struct replay *trace, struct location *location, const struct region *region)
{
    size_t depth = location->stack.count;
    if (region && region != location->top.region) {
        for (depth -= depth > 0; depth && location->stack.items[depth].region != region;)
            depth--;
    }
    while (depth && location->stack.count >= depth)
        pop(trace, location);
}

void tree_count(struct location *location, int counter, uint64_t reading)
{
    struct node *node = location->top.node;
    if (location->read >> counter & 1 && reading >= location->readings[counter] &&
        !location->paused) {
        if (!node->counts)
            node->counts = xcalloc(MOST_COUNTERS, sizeof *node->counts);
        node->counts[counter] += (double)(reading - location->readings[counter]);
    }
    location->readings[counter] = reading;
    location->read |= 1U << counter;
}

void tree_free(struct trace_process *process)
{
    VEC_FREE(process->stints);
    TABLE_EACH (struct node, node, process->nodes) {
        if (node->site) {
            call_sample_free(&node->site->sample);
            table_free_values(&node->site->shares);
            free(node->site->yields);
        }
        free(node->site);
        free(node->counts);
    }
    VEC_EACH (location, process->locations) {
        VEC_FREE((*location)->stack);
        free((*location)->history);
    }
    free(process->root.counts);
    VEC_FREE(process->locations);
    VEC_FREE(process->arrivals);
    table_free_values(&process->nodes);
    table_free_values(&process->traffic);
}
