#include "engine/evidence.h"

#include "agents/wire/system.h"
#include "base/hash.h"
#include "engine/glimpses.h"
#include "engine/pools.h"

#include <math.h>

enum { SAMPLE_LIMIT = 64 << 20 };

void evidence_clear(struct evidence *evidence)
{
    TABLE_EACH (struct process, process, evidence->processes) {
        table_free_values(&process->values);
        table_free_values(&process->traffic);
        table_free_values(&process->sizes);
        table_free_values(&process->samples);
        TABLE_EACH (struct table, shares, process->shares)
            table_free_values(shares);
        table_free_values(&process->shares);
    }
    TABLE_EACH (struct blame, blame, evidence->blames) {
        table_free_values(&blame->entries);
        VEC_FREE(blame->experiments);
    }
    table_free_values(&evidence->objects);
    table_free_values(&evidence->addresses);
    table_free_values(&evidence->processes);
    table_free_values(&evidence->blames);
    pools_free(evidence);
    TABLE_EACH (pace_list, paces, evidence->paces)
        VEC_FREE(*paces);
    table_free_values(&evidence->paces);
    TABLE_EACH (stint_list, stints, evidence->stints)
        VEC_FREE(*stints);
    table_free_values(&evidence->stints);
    table_free(&evidence->ranks);
    table_free_values(&evidence->lacks);
    VEC_FREE(evidence->nodes);

    VEC_FREE(evidence->notes);
    arena_reset(&evidence->arena);
    evidence->job = (struct wire_job){0};
    evidence->watched = false;
    evidence->sampled = 0;
}

void evidence_free(struct evidence *evidence)
{
    evidence_clear(evidence);
    VEC_EACH (name, evidence->columns)
        free((char *)*name);
    VEC_FREE(evidence->columns);
    table_free_values(&evidence->column_index);
    arena_free(&evidence->arena);
}

size_t evidence_add_node(struct evidence *evidence, const char *host)
{
    VEC_PUSH(evidence->nodes,
             (struct node){.host = arena_strdup(&evidence->arena, host ? host : "")});
    return evidence->nodes.count - 1;
}

size_t evidence_column(struct evidence *evidence, const char *name)
{
    size_t *number = table_ensure(&evidence->column_index, hash_text(0, name), sizeof *number);
    if (!*number) {
        VEC_PUSH(evidence->columns, xstrdup(name));
        *number = evidence->columns.count;
    }
    return *number - 1;
}

const struct process *evidence_rank(const struct evidence *evidence, uint64_t world, int64_t rank)
{
    return table_get(&evidence->ranks, hash_add(world, (uint64_t)rank));
}

static uint64_t blame_key(uint64_t world, uint64_t site, uint64_t pattern)
{
    return hash_add(hash_add(world, site), pattern);
}

const struct blame *evidence_blame(const struct evidence *evidence, uint64_t world, uint64_t site,
                                   int pattern)
{
    return table_get(&evidence->blames, blame_key(world, site, (uint64_t)pattern));
}

static bool take_object(struct evidence *evidence, struct reader frame)
{
    struct wire_object record;
    if (!wire_get_object(frame, &record) || !record.path)
        return false;
    struct known_object *object = table_ensure(&evidence->objects, record.key, sizeof *object);
    if (!object->binary.path)
        *object = (struct known_object){record.key,
                                        {arena_strdup(&evidence->arena, record.path),
                                         arena_strdup(&evidence->arena, record.build_id)},
                                        binary_is_system(record.path)};
    return true;
}

/* A place is defined once and after its caller, so the paths form a tree. */
bool evidence_add_place(struct evidence *evidence, struct wire_place record)
{
    if (record.kind >= KIND_COUNT)
        return false;
    if (table_get(&evidence->addresses, record.key))
        return true;
    const struct known_object *object = table_get(&evidence->objects, record.object);
    struct address address = {
        .key = record.key,
        .caller = table_get(&evidence->addresses, record.parent),
        .object = object ? record.object : 0,
        .binary = object ? object->binary : (struct binary){0},
        .system = object && object->system,
        .offset = record.address,
        .call = arena_strdup(&evidence->arena, record.call),
        .class = arena_strdup(&evidence->arena, record.class),
        .label = arena_strdup(&evidence->arena, record.label),
        .kind = (enum call_kind)record.kind,
        .source = {.function = arena_strdup(&evidence->arena, record.function),
                   .path = arena_strdup(&evidence->arena, record.path),
                   .line = (int)record.line}};
    *(struct address *)table_ensure(&evidence->addresses, record.key, sizeof address) = address;
    return true;
}

static bool take_process(struct evidence *evidence, size_t node, struct reader frame)
{
    struct wire_process record;
    if (!wire_get_process(frame, &record) || !isfinite(record.lifetime + record.started) ||
        record.size > INT32_MAX || (record.world && record.rank >= record.size))
        return false;
    struct process *process =
        table_ensure(&evidence->processes, hash_add(node, record.id), sizeof *process);
    const char *program = process->facts.program;
    record.program = program ? program : arena_strdup(&evidence->arena, record.program);
    process->node = node;
    process->facts = record;
    if (record.world)
        table_put(&evidence->ranks, hash_add(record.world, record.rank), process);
    return true;
}

bool evidence_add_value(struct evidence *evidence, size_t node, struct wire_value record)
{
    if (!record.attribute || evidence->columns.count > COLUMN_LIMIT)
        return false;
    struct process *process = table_get(&evidence->processes, hash_add(node, record.process));
    const struct address *address = table_get(&evidence->addresses, record.place);
    if (!process || (!address && record.place))
        return false;
    size_t column = evidence_column(evidence, record.attribute);
    struct value *value =
        table_ensure(&process->values, hash_add(record.place, column), sizeof *value);
    bool same_text = value->text && record.text && strcmp(value->text, record.text) == 0;
    *value = (struct value){address,
                            column,
                            record.value,
                            record.coverage,
                            (double)record.calls,
                            record.blind,
                            (int)record.experiment,
                            record.fold == FOLD_MAX ? FOLD_MAX : FOLD_SUM,
                            same_text ? value->text : arena_strdup(&evidence->arena, record.text),
                            1};
    return true;
}

const struct table *evidence_shares(const struct process *process, const struct address *site,
                                    size_t column)
{
    return table_get(&process->shares, hash_add(site->key, column));
}

static bool take_share(struct evidence *evidence, size_t node, struct reader frame)
{
    struct wire_share record;
    if (!wire_get_share(frame, &record) || !record.attribute ||
        evidence->columns.count > COLUMN_LIMIT)
        return false;
    struct process *process = table_get(&evidence->processes, hash_add(node, record.process));
    const struct address *path = table_get(&evidence->addresses, record.path);
    if (!process || (!path && record.path))
        return false;
    size_t column = evidence_column(evidence, record.attribute);
    struct table *shares =
        table_ensure(&process->shares, hash_add(record.site, column), sizeof *shares);
    struct share *share =
        table_ensure(shares, hash_add(record.path, record.blocked), sizeof *share);
    *share =
        (struct share){path, record.blocked, record.seconds, record.variance, record.site, column};
    return true;
}

static bool take_traffic(struct evidence *evidence, size_t node, struct reader frame)
{
    struct wire_traffic record;
    struct process *process = wire_get_traffic(frame, &record)
                                  ? table_get(&evidence->processes, hash_add(node, record.process))
                                  : NULL;
    if (process)
        *(struct wire_traffic *)table_ensure(&process->traffic, record.to, sizeof record) = record;
    return process;
}

static bool take_sizes(struct evidence *evidence, size_t node, struct reader frame)
{
    struct wire_sizes record;
    struct process *process = wire_get_sizes(frame, &record) && record.size < SIZE_CLASSES
                                  ? table_get(&evidence->processes, hash_add(node, record.process))
                                  : NULL;
    if (process)
        *(struct wire_sizes *)table_ensure(&process->sizes, record.size, sizeof record) = record;
    return process;
}

/* Past the limit, further samples are dropped. */
static bool take_sample(struct evidence *evidence, size_t node, struct reader frame)
{
    struct wire_sample record;
    struct process *process = wire_get_sample(frame, &record)
                                  ? table_get(&evidence->processes, hash_add(node, record.process))
                                  : NULL;
    if (!process || evidence->sampled > SAMPLE_LIMIT)
        return process;
    evidence->sampled += record.events.size;
    record.events.data = arena_copy(&evidence->arena, record.events.data, record.events.size);
    *(struct wire_sample *)table_ensure(&process->samples, hash_add(record.site, record.stratum),
                                        sizeof record) = record;
    return true;
}

bool evidence_add_blame(struct evidence *evidence, struct wire_blame record)
{
    if (record.stratum >= STRATA || record.kind >= BLAME_KINDS)
        return false;
    struct blame *blame = table_ensure(
        &evidence->blames, blame_key(record.world, record.site, record.pattern), sizeof *blame);
    if (record.kind == BLAME_TOTAL) {
        blame->total[record.stratum] += record.seconds;
        return true;
    }
    if (record.kind == BLAME_OBSERVED) {
        blame->observed[record.stratum] += record.seconds;
        VEC_INCLUDE(blame->experiments, (int)record.experiment);
    }
    uint64_t key =
        hash_add(hash_add(hash_add(record.place, record.rank), record.kind), record.stratum);
    struct wire_blame *sum = table_ensure(&blame->entries, key, sizeof *sum);
    record.seconds += sum->seconds;
    record.variance += sum->variance;
    *sum = record;
    return true;
}

void evidence_note(struct evidence *evidence, enum note_kind kind, const char *text)
{
    VEC_EACH (note, evidence->notes)
        if (strcmp(note->text, text) == 0)
            return;
    VEC_PUSH(evidence->notes, (struct note){kind, arena_strdup(&evidence->arena, text)});
}

static bool take_note(struct evidence *evidence, struct reader frame)
{
    struct wire_note record;
    if (!wire_get_note(frame, &record) || !record.text)
        return false;
    evidence_note(evidence, (enum note_kind)record.kind, record.text);
    return true;
}

const char *evidence_lack(const struct evidence *evidence, const char *name)
{
    const struct wire_lack *lack = name ? table_get(&evidence->lacks, hash_text(0, name)) : NULL;
    return lack ? lack->reason : NULL;
}

void evidence_set_lack(struct evidence *evidence, const char *name, const char *reason)
{
    struct wire_lack *lack = table_ensure(&evidence->lacks, hash_text(0, name), sizeof *lack);
    *lack = (struct wire_lack){arena_strdup(&evidence->arena, name),
                               arena_strdup(&evidence->arena, reason)};
}

void evidence_add_lack(struct evidence *evidence, const char *name, const char *reason)
{
    if (!evidence_lack(evidence, name))
        evidence_set_lack(evidence, name, reason);
}

static bool take_lack(struct evidence *evidence, struct reader frame)
{
    struct wire_lack record;
    if (!wire_get_lack(frame, &record) || !record.name || !record.reason)
        return false;
    evidence_add_lack(evidence, record.name, record.reason);
    return true;
}

static void keep_text(struct evidence *evidence, const char **kept, const char *text)
{
    *kept = *kept ? *kept : arena_strdup(&evidence->arena, text);
}

static bool take_machine(struct evidence *evidence, size_t node, struct reader frame)
{
    struct wire_machine record, *machine = &evidence->nodes.items[node].machine;
    if (!wire_get_machine(frame, &record))
        return false;
    keep_text(evidence, &machine->kernel, record.kernel);
    keep_text(evidence, &machine->processor, record.processor);
    record.kernel = machine->kernel;
    record.processor = machine->processor;
    *machine = record;
    return true;
}

/* A step may have a part of the job's memory, or a name of its own. */
void evidence_add_job(struct evidence *evidence, struct wire_job job)
{
    struct wire_job *known = &evidence->job;
    if (job.script && job.name)
        known->name = NULL;
    keep_text(evidence, &known->cluster, job.cluster);
    keep_text(evidence, &known->id, job.id);
    keep_text(evidence, &known->name, job.name);
    keep_text(evidence, &known->account, job.account);
    keep_text(evidence, &known->partition, job.partition);
    if (job.cpus > known->cpus) {
        known->cpus = job.cpus;
        known->nodes = job.nodes;
    }
    if (job.memory > 0 && (job.script || !(known->memory > 0))) {
        known->memory = job.memory;
        known->per_cpu = job.per_cpu;
    }
    known->gpus |= job.gpus;
    known->script |= job.script;
    known->deadline = fmax(known->deadline, job.deadline);
    evidence->watched = true;
}

static bool take_pace(struct evidence *evidence, struct reader frame)
{
    struct wire_pace record;
    if (!wire_get_pace(frame, &record) || !record.cores)
        return false;
    pace_list *paces = table_ensure(&evidence->paces, record.place, sizeof *paces);
    VEC_PUSH(*paces, record);
    return true;
}

bool evidence_take(struct evidence *evidence, size_t node, enum wire_type type, struct reader frame)
{
    struct wire_place place;
    struct wire_value value;
    struct wire_blame blame;
    struct wire_job job;
    switch (type) {
    case WIRE_TYPE_machine:
        return take_machine(evidence, node, frame);
    case WIRE_TYPE_pool:
        return pools_take_node(evidence, node, frame);
    case WIRE_TYPE_sums:
        return pools_take_sums(evidence, frame);
    case WIRE_TYPE_pace:
        return take_pace(evidence, frame);
    case WIRE_TYPE_job:
        if (!wire_get_job(frame, &job))
            return false;
        evidence_add_job(evidence, job);
        return true;
    case WIRE_TYPE_sizes:
        return take_sizes(evidence, node, frame);
    case WIRE_TYPE_sample:
        return take_sample(evidence, node, frame);
    case WIRE_TYPE_stint:
        return glimpses_take(evidence, node, frame);
    case WIRE_TYPE_object:
        return take_object(evidence, frame);
    case WIRE_TYPE_place:
        return wire_get_place(frame, &place) && evidence_add_place(evidence, place);
    case WIRE_TYPE_process:
        return take_process(evidence, node, frame);
    case WIRE_TYPE_value:
        return wire_get_value(frame, &value) && evidence_add_value(evidence, node, value);
    case WIRE_TYPE_share:
        return take_share(evidence, node, frame);
    case WIRE_TYPE_lack:
        return take_lack(evidence, frame);
    case WIRE_TYPE_traffic:
        return take_traffic(evidence, node, frame);
    case WIRE_TYPE_blame:
        return wire_get_blame(frame, &blame) && evidence_add_blame(evidence, blame);
    case WIRE_TYPE_note:
        return take_note(evidence, frame);
    case WIRE_TYPE_done:
        return wire_get_done(frame, &evidence->nodes.items[node].done);
    default:
        return false;
    }
}
