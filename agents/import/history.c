/* The recent past of each location, and the causes of waits that it shows. */
#include "agents/import/replay.h"

#include "base/hash.h"

#include <math.h>

enum { LOOK_BACK = 1024 };        /* entries */
static const double HELD = 25e-6; /* a call that took this long was held by its partner */
static const double SAMPLE =
    10e-3; /* seconds between the samples that made up a function's stays */

static struct past *entry_at(const struct replay *trace, const struct location *location,
                             uint64_t position)
{
    return &location->history[position & (trace->history_size - 1)];
}

struct past *history_add(struct replay *trace, struct location *location, struct node *node)
{
    if (!location->history)
        location->history = xcalloc(trace->history_size, sizeof *location->history);
    node->position = location->position++;
    struct past *entry = entry_at(trace, location, node->position);
    *entry = (struct past){.node = node, .start = location->time, .end = location->time};
    return entry;
}

static uint64_t oldest_of(const struct replay *trace, const struct location *location)
{
    return location->position > trace->history_size ? location->position - trace->history_size : 0;
}

void history_spend(struct replay *trace, struct location *location, struct node *node, double until)
{
    bool has = node->position >= location->cut && node->position < location->position &&
               node->position >= oldest_of(trace, location) &&
               entry_at(trace, location, node->position)->node == node;
    struct past *entry =
        has ? entry_at(trace, location, node->position) : history_add(trace, location, node);
    entry->seconds += until - location->time;
    entry->end = until;
}

/* Of a function's time around `since`, an even part counts. */
void history_walk(const struct replay *trace, const struct location *location, uint64_t position,
                  double since, history_taker *take, void *context)
{
    for (uint64_t oldest = oldest_of(trace, location), stale = 0;
         position > oldest && stale < 16;) {
        const struct past *entry = entry_at(trace, location, --position);
        if (entry->end > since)
            take(context, entry->node,
                 entry->seconds * (entry->start < since
                                       ? (entry->end - since) / (entry->end - entry->start)
                                       : 1));
        else if (entry->node->site)
            break;
        else
            stale++;
    }
}

/* As for a search: a rank that was held by another left when that one came, and so did all members
 * of an operation that needs them all. */
static double last_synchronised(const struct replay *trace, const struct party *own,
                                const struct party *other, double waiting, double wait)
{
    const struct location *location = own->location;
    double since = own->posted;
    uint64_t position = own->position, oldest = oldest_of(trace, location),
             bit = peer_bit(other->location->process->rank);
    for (int steps = 0; steps < LOOK_BACK && position > oldest; steps++) {
        const struct past *entry = entry_at(trace, location, --position);
        bool held = entry->seconds >= HELD || entry->seconds >= wait / 4,
             in_time = entry->end <= waiting + wait / 8;
        if (entry->peers & bit && (entry->all || (held && (entry->alone || in_time))))
            return entry->end;
        since = entry->start;
    }
    return since;
}

struct blaming {
    struct table *sums;
    struct wire_blame blame;
    double factor;
};

static void add_blame(struct table *sums, struct wire_blame blame)
{
    uint64_t key =
        hash_add(hash_add(hash_add(hash_add(blame.site, blame.pattern), blame.kind), blame.rank),
                 blame.place);
    struct wire_blame *sum = table_ensure(sums, key, sizeof *sum);
    blame.seconds += sum->seconds;
    blame.variance += sum->variance;
    *sum = blame;
}

static void blame_node(void *context, const struct node *node, double seconds)
{
    const struct blaming *blaming = context;
    struct wire_blame blame = blaming->blame;
    if (!node->region)
        return;
    blame.kind = node->site ? BLAME_MPI : BLAME_CPU;
    blame.place = node->key;
    blame.seconds = blaming->factor * seconds;
    if (node->region->role == REGION_SAMPLED)
        blame.variance = blame.seconds * blaming->factor * fmin(seconds, SAMPLE);
    add_blame(blaming->sums, blame);
}

void history_blame(struct replay *trace, const struct party *waiting, const struct party *late,
                   double wait, double weight, struct wire_blame blame)
{
    double since = fmax(last_synchronised(trace, waiting, late, waiting->enter, wait),
                        last_synchronised(trace, late, waiting, waiting->enter, wait));
    if (!(since < late->posted))
        return;
    blame.rank = (uint64_t)late->location->process->rank;
    history_walk(trace, late->location, late->position, since, blame_node,
                 &(struct blaming){&trace->blame, blame, weight});
    history_walk(trace, waiting->location, waiting->position, since, blame_node,
                 &(struct blaming){&trace->blame, blame, -weight});
    blame.kind = BLAME_OBSERVED;
    blame.seconds = weight * fmin(wait, late->posted - since);
    add_blame(&trace->blame, blame);
}
