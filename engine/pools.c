#include "engine/pools.h"

#include "base/hash.h"

#include <math.h>

bool pools_take_node(struct evidence *evidence, size_t node, struct reader frame)
{
    struct wire_pool record;
    if (!wire_get_pool(frame, &record) || !record.world || record.size > INT32_MAX ||
        record.ranks > record.size || record.pooled > record.ranks ||
        !isfinite(record.started + record.lifetime + record.core_time + record.computing))
        return false;
    struct pool *pool = table_ensure(&evidence->pools, record.world, sizeof *pool);
    struct wire_process *facts = &pool->process.facts;
    if (!facts->world)
        *facts = (struct wire_process){.program = arena_strdup(&evidence->arena, record.program),
                                       .world = record.world,
                                       .size = record.size};
    pool->sample = record.sample;
    struct pool_part *part = table_ensure(&pool->parts, node, sizeof *part);
    while (record.members.size && !record.members.failed)
        table_put(&pool->homes, reader_uint(&record.members), part);
    record.program = facts->program;
    *part = (struct pool_part){node, record};
    return !record.members.failed;
}

bool pools_take_sums(struct evidence *evidence, struct reader frame)
{
    struct wire_sums record;
    struct pool *pool =
        wire_get_sums(frame, &record) ? table_get(&evidence->pools, record.world) : NULL;
    if (!pool || !record.attribute || evidence->columns.count > COLUMN_LIMIT)
        return false;
    size_t column = evidence_column(evidence, record.attribute);
    while (record.entries.size) {
        uint64_t place = reader_uint(&record.entries);
        double amount = reader_real(&record.entries);
        int64_t ranks = reader_int(&record.entries);
        struct value *value = table_get(&pool->process.values, hash_add(place, column));
        const struct address *address =
            value ? value->address : table_get(&evidence->addresses, place);
        if (record.entries.failed || (place && !address))
            return false;
        if (!value) {
            value = table_ensure(&pool->process.values, hash_add(place, column), sizeof *value);
            *value = (struct value){address, column, .coverage = 1, .experiment = CENSUS_EXPERIMENT,
                                    .fold = record.fold == FOLD_MAX ? FOLD_MAX : FOLD_SUM};
        }
        value->ranks += (double)ranks;
        if (value->fold == FOLD_SUM) {
            value->value = value->ranks > 0 ? value->value + amount : 0;
        } else if (amount > value->value || (record.text && !value->text)) {
            value->value = amount;
            if (record.text && (!value->text || strcmp(value->text, record.text) != 0))
                value->text = arena_strdup(&evidence->arena, record.text);
        }
    }
    return true;
}

void pool_settle(struct pool *pool)
{
    struct wire_pool all = {.started = INFINITY};
    TABLE_EACH (const struct pool_part, part, pool->parts) {
        const struct wire_pool *own = &part->summary;
        if (!own->pooled)
            continue;
        pool->process.node = part->node;
        all.pooled += own->pooled;
        all.running += own->running;
        all.broken += own->broken;
        all.started = fmin(all.started, own->started);
        all.lifetime += own->lifetime;
        all.core_time += own->core_time;
        all.cpu_seconds += own->cpu_seconds;
    }
    struct wire_process *facts = &pool->process.facts;
    pool->ranks = (double)all.pooled;
    facts->phase = all.broken ? PHASE_ABORTED : all.running ? PHASE_RANK : PHASE_FINALIZED;
    facts->ended = all.running ? END_NOT_YET : END_EXITED;
    facts->started = all.started;
    facts->lifetime = all.lifetime / pool->ranks;
    facts->cpu_seconds = all.cpu_seconds / pool->ranks;
    facts->threads = (uint64_t)fmin(fmax(round(all.core_time / all.lifetime), 1), INT32_MAX);
}

long pools_locate(const struct evidence *evidence, uint64_t world, int64_t rank)
{
    const struct process *process = evidence_rank(evidence, world, rank);
    const struct pool *pool = table_get(&evidence->pools, world);
    const struct pool_part *part = pool ? table_get(&pool->homes, (uint64_t)rank) : NULL;
    return process ? (long)process->node : part ? (long)part->node : -1;
}

void pools_write(const struct evidence *evidence, struct link *link)
{
    struct bytes entry = {0};
    TABLE_EACH (const struct pool, pool, evidence->pools) {
        TABLE_EACH (const struct pool_part, part, pool->parts) {
            wire_put_node(link, &(struct wire_node){part->node, NULL});
            wire_put_pool(link, &part->summary);
        }
        TABLE_EACH (const struct value, value, pool->process.values) {
            entry.size = 0;
            bytes_put_uint(&entry, value->address ? value->address->key : 0);
            bytes_put_real(&entry, value->value);
            bytes_put_int(&entry, (int64_t)value->ranks);
            wire_put_sums(link, &(struct wire_sums){pool->process.facts.world,
                                                    evidence->columns.items[value->column],
                                                    value->fold, value->text, wire_blob(&entry)});
        }
    }
    bytes_free(&entry);
}

void pools_free(struct evidence *evidence)
{
    TABLE_EACH (struct pool, pool, evidence->pools) {
        table_free_values(&pool->process.values);
        table_free_values(&pool->parts);
        table_free(&pool->homes);
    }
    table_free_values(&evidence->pools);
}
