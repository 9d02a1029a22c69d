#include "agents/node/order.h"

#include "agents/node/census.h"
#include "agents/node/places.h"
#include "agents/node/subjects.h"
#include "agents/wire/pauses.h"

enum { LEAST_QUOTA = 64, WALK_LIMIT = 1 << 15 }; /* records of a rank; records for each pick */

struct order *order_create(const struct agent *agent, const struct wire_order *record)
{
    size_t pattern_count = agent->program->pattern_count;
    struct order *order = xcalloc(1, sizeof *order);
    *order = (struct order){
        .asked = *record, .causes = xcalloc(pattern_count, sizeof *order->causes), .users = 1};
    struct wire_order *lists = &order->asked;
    while (lists->places.size && !lists->places.failed)
        table_put(&order->places, reader_uint(&lists->places), order);
    bool valid = !lists->places.failed;
    while (valid && lists->patterns.size) {
        uint64_t pattern = reader_uint(&lists->patterns);
        if ((valid = !lists->patterns.failed && pattern < pattern_count)) {
            VEC_PUSH(order->patterns, (int)pattern);
            order->needs |= patterns_needs(agent->patterns, (int)pattern);
        }
    }
    while (valid && lists->causes.size) {
        uint64_t pattern = reader_uint(&lists->causes);
        if ((valid = !lists->causes.failed && pattern < pattern_count))
            order->causes[pattern] = true;
    }
    if (valid)
        return order;
    order_release(order);
    return NULL;
}

void order_release(struct order *order)
{
    if (!order || --order->users)
        return;
    table_free(&order->places);
    VEC_FREE(order->patterns);
    free(order->causes);
    free(order);
}

static bool covers(struct agent *agent, const struct order *order, struct process *process,
                   uint32_t site)
{
    return site < process->shared->site_count && site < SITES &&
           (!order->places.entries.count ||
            table_get(&order->places, place_site(agent, process, site)->key));
}

static bool is_wanted(struct agent *agent, const struct order *order, struct process *process,
                      const struct record *record)
{
    return covers(agent, order, process, record->site) &&
           !pause_covers(process->shared, record->enter);
}

static bool is_chosen(struct agent *agent, const struct order *order, struct process *process,
                      uint64_t position)
{
    const struct record *record = ring_peek(&process->ring, position);
    return record->flags & RECORD_FIRST && is_wanted(agent, order, process, record) &&
           !ring_marked(&process->ring, position, MARK_LONG);
}

/* Where the chosen calls with the last `quota` records begin. */
static uint64_t reach_back(struct agent *agent, const struct order *order, struct process *process)
{
    uint64_t position = ring_head(&process->ring), tail = ring_tail(&process->ring);
    for (uint64_t found = 0; position > tail && found < process->quota;)
        found += is_wanted(agent, order, process, ring_peek(&process->ring, --position));
    while (position > tail && position < ring_head(&process->ring) &&
           !(ring_peek(&process->ring, position)->flags & RECORD_FIRST))
        position--;
    return position;
}

void order_open(struct agent *agent, const struct order *order)
{
    uint64_t ranks = 0;
    VEC_EACH (process, agent->processes)
        ranks += (*process)->world && !(*process)->pooled;
    uint64_t quota = ranks ? order->asked.quota / ranks : order->asked.quota;
    VEC_EACH (entry, agent->processes) {
        struct process *process = *entry;
        process->quota = !order->patterns.count || process->pooled ? 0
                         : quota > LEAST_QUOTA                     ? quota
                                                                   : LEAST_QUOTA;
        bool past =
            process->world && (order->asked.past || process->ended || process_is_paused(process));
        process->cursor = past ? reach_back(agent, order, process) : ring_head(&process->ring);
    }
}

void order_pick(struct agent *agent, struct order *order)
{
    VEC_EACH (entry, agent->processes) {
        struct process *process = *entry;
        uint64_t head = ring_head(&process->ring);
        if (!process->world || !process->quota)
            continue;
        /* Of a flood, the latest calls are those whose partners are still there. */
        if (!process->ended && !order->asked.past && !process_is_paused(process) &&
            head - process->cursor > WALK_LIMIT)
            process->cursor = head - WALK_LIMIT;
        for (; process->cursor < head && process->quota; process->cursor++) {
            if (is_chosen(agent, order, process, process->cursor)) {
                uint64_t records = subject_add(agent, order, process, process->cursor);
                process->quota -= records < process->quota ? records : process->quota;
            }
        }
    }
}

static bool is_spoken_for(const struct order *order, const struct site *site, unsigned stratum)
{
    if (site->tried[stratum] == order->asked.experiment)
        return true;
    VEC_EACH (pattern, order->patterns) {
        const struct finding *finding = table_get(&site->tallies, (uint64_t)*pattern);
        if (!finding || !(finding->tally.strata[stratum].examined.calls > 0))
            return false;
    }
    return true;
}

void order_close(struct agent *agent, struct order *order)
{
    VEC_EACH (entry, agent->processes) {
        struct process *process = *entry;
        for (uint32_t i = 0; process->world && !process->pooled && i < process->shared->site_count;
             i++) {
            if (!covers(agent, order, process, i))
                continue;
            for (unsigned k = 0; k < STRATA; k++) {
                const struct stratum *stratum = &process->shared->sites[i].strata[k];
                if (stratum->calls && !is_spoken_for(order, place_site(agent, process, i), k) &&
                    !ring_marked(&process->ring, stratum->latest, MARK_LONG))
                    subject_add(agent, order, process, stratum->latest);
            }
        }
    }
}

/* The probe thins each site's long calls alone. Many sites, and the neighbours and partners that
 * each call brings along, may still make them a large share of a slow program's calls. */
static bool can_be_spared(const struct process *process, uint64_t position)
{
    enum { FREE_CALLS = 1000, ONE_CALL_IN = 20, RARE_CALLS = 12, KEPT_ONE_IN = 4 };
    const struct ring *ring = &process->ring;
    const struct record *record = ring_peek(ring, position);
    uint32_t site = record->site;
    if (ring->examined < FREE_CALLS || ring->examined * ONE_CALL_IN < ring_head(ring) ||
        site >= SITES || process->long_tail % KEPT_ONE_IN == 0)
        return false;
    return process->shared->sites[site].strata[stratum_of(record->leave - record->enter)].calls >
           RARE_CALLS;
}

void order_pick_long(struct agent *agent, struct order *order)
{
    VEC_EACH (entry, agent->processes) {
        struct process *process = *entry;
        uint64_t head = process->world && !process->pooled ? process->shared->long_head : 0;
        if (head - process->long_tail > LONG_CALLS / 2)
            process->long_tail = head - LONG_CALLS / 2;
        for (; process->long_tail < head; process->long_tail++) {
            uint64_t position = process->shared->long_calls[process->long_tail % LONG_CALLS];
            if (can_be_spared(process, position))
                continue;
            ring_mark(&process->ring, position, MARK_LONG);
            subject_add(agent, order, process, position);
        }
    }
}
