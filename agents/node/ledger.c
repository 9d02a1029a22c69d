#include "agents/node/ledger.h"

#include "agents/node/pool.h"
#include "base/hash.h"

#include <math.h>

struct entry {
    struct wire_value now;
    double sent;   /* NaN if it must be sent whatever its value; infinite for an unknown value */
    double pooled; /* its part of the pool's sum */
    bool in_pool;
};

struct share {
    struct wire_share now;
    bool changed;
};

static struct entry *entry_of(struct process *process, uint64_t place, const char *attribute)
{
    struct entry *entry =
        table_ensure(&process->ledger, hash_text(place, attribute), sizeof *entry);
    if (!entry->now.attribute)
        *entry = (struct entry){.now = {.process = process->id,
                                        .place = place,
                                        .attribute = attribute,
                                        .experiment = CENSUS_EXPERIMENT,
                                        .coverage = 1},
                                .sent = NAN};
    return entry;
}

struct wire_value *ledger_entry(struct process *process, uint64_t place, const char *attribute)
{
    struct entry *entry = entry_of(process, place, attribute);
    entry->sent = NAN;
    return &entry->now;
}

bool ledger_has(const struct process *process, uint64_t place, const char *attribute)
{
    return table_get(&process->ledger, hash_text(place, attribute)) != NULL;
}

double ledger_get(const struct process *process, uint64_t place, const char *attribute)
{
    const struct entry *entry = table_get(&process->ledger, hash_text(place, attribute));
    return entry ? entry->now.value : 0;
}

void ledger_add(struct process *process, uint64_t place, const char *attribute, double amount)
{
    entry_of(process, place, attribute)->now.value += amount;
}

void ledger_set(struct process *process, uint64_t place, const char *attribute, double value)
{
    entry_of(process, place, attribute)->now.value = value;
}

void ledger_raise(struct process *process, uint64_t place, const char *attribute, double value)
{
    struct wire_value *now = &entry_of(process, place, attribute)->now;
    now->value = now->fold == FOLD_MAX ? fmax(now->value, value) : value;
    now->fold = FOLD_MAX;
}

void ledger_text(struct process *process, uint64_t place, const char *attribute, const char *text,
                 double weight)
{
    struct entry *entry = entry_of(process, place, attribute);
    entry->now.value = weight;
    entry->now.fold = FOLD_MAX;
    if (entry->now.text && strcmp(entry->now.text, text) == 0)
        return;
    free((char *)entry->now.text);
    entry->now.text = xstrdup(text);
    entry->sent = NAN;
}

void ledger_share(struct process *process, struct wire_share share)
{
    uint64_t key =
        hash_text(hash_add(hash_add(share.site, share.path), share.blocked), share.attribute);
    struct share *sum = table_ensure(&process->shares, key, sizeof *sum);
    share.process = process->id;
    share.seconds += sum->now.seconds;
    share.variance += sum->now.variance;
    *sum = (struct share){share, true};
}

static void report_to_pool(struct agent *agent, struct process *process)
{
    TABLE_EACH (struct entry, entry, process->ledger) {
        if (isnan(entry->now.value) || (entry->in_pool && entry->now.value == entry->pooled))
            continue;
        pool_add(agent, process, &entry->now, entry->now.value - entry->pooled, !entry->in_pool);
        entry->pooled = entry->now.value;
        entry->in_pool = true;
    }
}

void ledger_withdraw(struct agent *agent, struct process *process)
{
    TABLE_EACH (struct entry, entry, process->ledger)
        if (entry->in_pool)
            pool_add(agent, process, &entry->now, -entry->pooled, -1);
}

void ledger_report(struct agent *agent, struct process *process)
{
    if (process->pooled) {
        report_to_pool(agent, process);
        return;
    }
    TABLE_EACH (struct entry, entry, process->ledger) {
        if (entry->now.value != entry->sent && (!isnan(entry->now.value) || !isinf(entry->sent)))
            wire_put_value(&agent->link, &entry->now);
        entry->sent = isnan(entry->now.value) ? INFINITY : entry->now.value;
    }
    TABLE_EACH (struct share, share, process->shares) {
        if (share->changed && !agent->spooling)
            wire_put_share(&agent->link, &share->now);
        share->changed = false;
    }
}

void ledger_free(struct process *process)
{
    TABLE_EACH (struct entry, entry, process->ledger)
        free((char *)entry->now.text);
    table_free_values(&process->ledger);
    table_free_values(&process->shares);
}
