#include "agents/node/blame.h"

#include "agents/node/places.h"
#include "agents/node/profile.h"
#include "base/hash.h"

enum {
    LOOK_BACK = 512,     /* records */
    HELD_TICKS = 1 << 16 /* a call that took this long was held by its partner */
};

/* A message that lay ready says nothing about where its sender was. But a rank that was held by
 * another left when that one came, and so did all members of an operation that needs them all. */
static bool synchronises(const struct side *side, const struct record *record)
{
    if (!(record->flags & (RECORD_ENDS | RECORD_PEEKS)) || record->kind == RECORD_ACCESS)
        return false;
    uint64_t ticks = record->leave - record->enter;
    bool held = ticks >= HELD_TICKS || ticks >= side->wait / 4;
    bool in_time = record->leave <= side->waiting + side->wait / 8;
    if (record->kind != RECORD_COLLECTIVE) {
        bool alone = record->flags & RECORD_FIRST && record->flags & RECORD_LAST;
        return record->peer == side->other && held && (alone || in_time);
    }
    if (record->comm != side->comm && record->size != side->process->shared->size)
        return false;
    bool all = record->shape == SHAPE_Barrier || record->shape == SHAPE_AllToAll;
    return (all && record->flags & RECORD_STARTS) ||
           (held && (in_time || record->peer == side->other));
}

uint64_t blame_since(const struct side *side)
{
    const struct ring *ring = &side->process->ring;
    uint64_t position = ring_locate(ring, side->enter + 1), tail = ring_tail(ring);
    uint64_t since = side->enter;
    for (int steps = 0; steps < LOOK_BACK && position > tail; steps++) {
        const struct record *record = ring_peek(ring, --position);
        since = record->leave < since ? record->leave : since;
        if (record->activity == side->activity && synchronises(side, record))
            break;
    }
    return since > side->process->forgotten ? since : side->process->forgotten;
}

void blame_add(struct agent *agent, struct wire_blame blame)
{
    const uint64_t parts[] = {blame.site, blame.pattern, blame.stratum,   blame.kind,
                              blame.rank, blame.place,   blame.experiment};
    uint64_t key = blame.world;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = hash_add(key, parts[i]);
    struct wire_blame *sum = table_ensure(&agent->blame, key, sizeof *sum);
    blame.seconds += sum->seconds;
    blame.variance += sum->variance;
    *sum = blame;
}

static void blame_calls(struct agent *agent, const struct side *side, uint64_t since, double factor,
                        struct wire_blame blame)
{
    struct ring *ring = &side->process->ring;
    uint64_t position = ring_locate(ring, since + 1), end = ring_locate(ring, side->enter + 1);
    blame.kind = BLAME_MPI;
    for (struct record record; position < end; position++) {
        const struct record *peeked = ring_peek(ring, position);
        if (!(peeked->flags & RECORD_FIRST) || peeked->activity != side->activity ||
            !ring_read(ring, position, &record))
            continue;
        uint64_t enter = record.enter > since ? record.enter : since;
        blame.place = place_site(agent, side->process, record.site)->key;
        blame.seconds = factor * (double)(int64_t)(record.leave - enter) * agent->timebase.tick;
        blame_add(agent, blame);
    }
}

void blame_side(struct agent *agent, const struct side *side, uint64_t since, double factor,
                struct wire_blame wait)
{
    struct process *process = side->process;
    blame_calls(agent, side, since, factor, wait);
    int tid = process->shared->activities[side->activity % ACTIVITIES].tid;
    size_t end = profile_since(process, side->enter);
    const struct moment *previous = NULL;
    for (size_t i = profile_since(process, since); i < end; i++) {
        const struct moment *moment = &process->history.items[i];
        if (moment->tid != tid)
            continue;
        wait.kind = moment->blocked ? BLAME_BLOCKED : BLAME_CPU;
        wait.place = moment->path;
        wait.seconds = factor * moment->weight;
        wait.variance = factor * factor * profile_variance(moment, previous);
        previous = moment;
        blame_add(agent, wait);
    }
}

void blame_report(struct agent *agent)
{
    TABLE_EACH (struct wire_blame, blame, agent->blame)
        wire_put_blame(&agent->link, blame);
    table_free_values(&agent->blame);
}
