/* The parallel regions, barriers and locks of a trace. */
#include "agents/import/replay.h"

#include <math.h>

static const double LONG_LOCK_WAIT = 10e-6; /* from which a search, too, has an event of it */

static bool is_master(const struct location *location)
{
    return location == location->process->locations.items[0];
}

/* A worker may enter before the master does. */
struct node *team_function(const struct location *location)
{
    const struct trace_process *process = location->process;
    if (location->teams || is_master(location))
        return location->top.function;
    const struct location *master = process->locations.items[0];
    return master->teams ? process->team_site->parent : master->top.function;
}

static void start_stint(struct location *location)
{
    location->team_since = location->time;
    location->cut = location->position;
}

/* Only outermost regions are followed. Their `calls` are the master's. */
void team_enter_region(struct location *location, struct node *site)
{
    struct trace_process *process = location->process;
    bool outermost = !location->teams++;
    site->calls -= !outermost || !is_master(location);
    if (!outermost)
        return;
    process->team_site = site;
    process->team++;
    start_stint(location);
}

void team_leave_region(struct location *location, const struct frame_entry *frame)
{
    if (--location->teams)
        return;
    struct trace_process *process = location->process;
    struct site_counts *site = process->team_site->site;
    double seconds = location->time - frame->enter;
    site->members_span += seconds;
    site->explained += seconds - (location->in_barriers - frame->before);
    if (!is_master(location))
        return;
    site->span += seconds;
    site->team_span += seconds * process->team;
    process->largest_team =
        process->team > process->largest_team ? process->team : process->largest_team;
    process->team = 0;
}

void team_arrive(struct location *location, struct node *site)
{
    site->site->latest =
        (struct team_arrival){location, location->time, location->team_since, location->position};
    location->cut = location->position;
}

struct sharing {
    struct table *shares;
    double factor;
};

static void add_share(void *context, const struct node *node, double seconds)
{
    const struct sharing *sharing = context;
    if (node->region && !node->site)
        *(double *)table_ensure(sharing->shares, node->key, sizeof seconds) +=
            sharing->factor * seconds;
}

/* The first thread to leave knows who came last; one that leaves later may find the next arrivals.
 */
void team_depart(struct replay *trace, struct location *location, const struct frame_entry *frame)
{
    struct site_counts *site = frame->node->site;
    if (!site->released.location || frame->enter > site->released.time)
        site->released = site->latest;
    const struct team_arrival *late = &site->released;
    double wait = fmin(late->time - frame->enter, location->in_barriers - frame->before);
    wait = fmin(wait, late->time - late->since - (frame->enter - location->team_since));
    if (wait > 0) {
        site->wait += wait;
        site->owed += wait;
    }
    if (wait > 0 && history_is_due(site->owed, site->wait)) {
        double weight = site->owed / wait;
        history_walk(trace, late->location, late->position, late->since, add_share,
                     &(struct sharing){&site->shares, weight});
        history_walk(trace, location, location->cut, location->team_since, add_share,
                     &(struct sharing){&site->shares, -weight});
        site->explained += site->owed;
        site->owed = 0;
    }
    start_stint(location);
}

void team_wait_for_lock(struct replay *trace, const struct location *location, double until)
{
    const struct node *node = location->top.node;
    struct event_lock lock = {node->region->name, fmax(location->process->rank, 0), location->time,
                              until};
    for (int i = 0;
         until - location->time >= LONG_LOCK_WAIT && i < (int)trace->import->program->pattern_count;
         i++) {
        if (!patterns_on_locks(trace->patterns, i))
            continue;
        struct match match = patterns_run_lock(trace->patterns, i, &lock);
        node->site->yields[i].value += match.value;
        node->site->yields[i].blind += match.known ? 0 : until - location->time;
    }
}
