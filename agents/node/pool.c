#include "agents/node/pool.h"

#include "agents/node/census.h"
#include "agents/node/ledger.h"
#include "agents/node/process.h"
#include "agents/wire/pooling.h"

#include <math.h>

enum { OWN_CHOICES = 6 };

struct member {
    struct wire_process facts; /* without its program */
    double computing, memory;
    bool pooled;
};

struct sum {
    uint64_t place;
    double amount;
    int ranks;
    char *text;
};

struct column {
    const char *attribute;
    enum fold fold;
    struct table sums; /* by place, since the last report */
};

struct pool {
    uint64_t world, size;
    char *program;
    struct table members, columns;
    size_t listed; /* members that the engine knows */
    int choices;
    bool changed;
};

void pool_admit(struct agent *agent, struct process *process)
{
    uint64_t size = (uint64_t)process->shared->size;
    if (size <= agent->manner.most_single)
        return;
    struct pool *pool = table_ensure(&agent->pools, process->world, sizeof *pool);
    pool->world = process->world;
    pool->size = size;
    pool->program = pool->program ? pool->program : xstrdup(process->program);
    process->pooled = !process->announced && process->rank &&
                      !pooling_samples((uint64_t)process->rank, size, agent->manner.sample);
}

void pool_note(struct agent *agent, const struct process *process, const struct wire_process *facts)
{
    struct pool *pool = process->world ? table_get(&agent->pools, process->world) : NULL;
    if (!pool)
        return;
    *(struct member *)table_ensure(&pool->members, facts->rank, sizeof(struct member)) =
        (struct member){*facts, fmax(facts->lifetime - process->mpi_time, 0),
                        ledger_get(process, 0, "peak_memory"), process->pooled};
    pool->changed = true;
}

void pool_add(struct agent *agent, const struct process *process, const struct wire_value *value,
              double amount, int ranks)
{
    struct pool *pool = table_get(&agent->pools, process->world);
    struct column *column =
        table_ensure(&pool->columns, hash_text(0, value->attribute), sizeof *column);
    column->attribute = value->attribute;
    column->fold = (enum fold)value->fold;
    struct sum *sum = table_ensure(&column->sums, value->place, sizeof *sum);
    sum->place = value->place;
    sum->ranks += ranks;
    if (value->fold == FOLD_SUM) {
        sum->amount += amount;
    } else if (value->value >= sum->amount) {
        sum->amount = value->value;
        free(sum->text);
        sum->text = xstrdup(value->text);
    }
    pool->changed = true;
}

void pool_release(struct agent *agent, uint64_t world, uint64_t rank)
{
    struct process *process = process_of_rank(agent, world, (int64_t)rank);
    if (!process || !process->pooled)
        return;
    ledger_withdraw(agent, process);
    process->pooled = process->retired = false;
    census_report(agent, process);
}

static struct wire_pool summary_of(const struct pool *pool)
{
    struct wire_pool all = {.world = pool->world,
                            .size = pool->size,
                            .program = pool->program,
                            .ranks = pool->members.entries.count};
    TABLE_EACH (const struct member, member, pool->members) {
        const struct wire_process *facts = &member->facts;
        all.computing += member->computing;
        all.least_computing =
            member_index ? fmin(all.least_computing, member->computing) : member->computing;
        if (!member->pooled)
            continue;
        if (!all.pooled || member->computing > all.most) {
            all.busiest = facts->rank;
            all.most = member->computing;
        }
        if (!all.pooled || member->computing < all.least) {
            all.idlest = facts->rank;
            all.least = member->computing;
        }
        all.started = all.pooled++ ? fmin(all.started, facts->started) : facts->started;
        all.running += !facts->ended;
        all.broken += facts->phase == PHASE_ABORTED ||
                      (facts->phase == PHASE_RANK && facts->ended == END_VANISHED);
        all.lifetime += facts->lifetime;
        all.core_time += facts->lifetime * fmax((double)facts->threads, 1);
        all.cpu_seconds += facts->cpu_seconds;
        all.memory += member->memory;
    }
    return all;
}

static void follow_extremes(struct agent *agent, struct pool *pool)
{
    struct wire_pool all = summary_of(pool);
    double most = -INFINITY, least = INFINITY;
    TABLE_EACH (const struct member, member, pool->members) {
        most = member->pooled ? most : fmax(most, member->computing);
        least = member->pooled ? least : fmin(least, member->computing);
    }
    if (!all.pooled || (all.running && pool->choices >= OWN_CHOICES))
        return;
    double margin = POOLING_MARGIN * all.lifetime / (double)all.pooled;
    pool->choices += (all.most > most + margin) + (all.least < least - margin);
    if (all.most > most + margin)
        pool_release(agent, pool->world, all.busiest);
    if (all.least < least - margin)
        pool_release(agent, pool->world, all.idlest);
}

static void send_column(struct agent *agent, const struct pool *pool, struct column *column)
{
    struct wire_sums record = {pool->world, column->attribute, .fold = column->fold};
    struct bytes entries = {0}, single = {0};
    TABLE_EACH (struct sum, sum, column->sums) {
        struct bytes *to = sum->text ? &single : &entries;
        bytes_put_uint(to, sum->place);
        bytes_put_real(to, sum->amount);
        bytes_put_int(to, sum->ranks);
        if (sum->text)
            wire_put_sums(&agent->link, &(struct wire_sums){record.world, record.attribute,
                                                            FOLD_MAX, sum->text, wire_blob(to)});
        single.size = 0;
        free(sum->text);
    }
    record.entries = wire_blob(&entries);
    if (entries.size)
        wire_put_sums(&agent->link, &record);
    bytes_free(&entries);
    bytes_free(&single);
    table_free_values(&column->sums);
}

void pools_report(struct agent *agent)
{
    TABLE_EACH (struct pool, pool, agent->pools) {
        if (!pool->changed)
            continue;
        if (agent->spooling)
            follow_extremes(agent, pool);
        struct wire_pool record = summary_of(pool);
        struct bytes members = {0};
        for (; pool->listed < pool->members.entries.count; pool->listed++)
            bytes_put_uint(&members, pool->members.entries.items[pool->listed].key);
        record.members = wire_blob(&members);
        record.sample = agent->manner.sample;
        wire_put_pool(&agent->link, &record);
        bytes_free(&members);
        TABLE_EACH (struct column, column, pool->columns)
            send_column(agent, pool, column);
        table_free_values(&pool->columns);
        pool->changed = false;
    }
}
