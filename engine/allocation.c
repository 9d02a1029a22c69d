#include "engine/allocation.h"

#include "agents/wire/job.h"
#include "base/hash.h"
#include "engine/binding.h"
#include "engine/pools.h"

#include <math.h>

/* A process is brief below this share of the job, and these seconds. */
static const double BRIEF_SHARE = 0.02, BRIEF = 1;
static const double NOTABLE_BRIEF_CORES = 0.2; /* less is a script's own chatter */
/* Slurm looks at the limits twice a minute, and then gives a job KillWait seconds to end. */
static const double LIMIT_DELAY = 150;
static const double NOTABLE_SHARE = 0.1; /* of the job, for a launcher */
static const double CLOCK_SLACK = 1;     /* seconds between nodes, and before a deadline */

/* Processes come to a node, or with negative figures leave it. */
struct change {
    double moment, tasks, cores, memory;
    uint64_t host;
};

struct ledger {
    struct model *model;
    VEC(struct change) changes;
    struct table brief; /* the core time of brief processes, by host */
    double seconds;
};

static void add_stay(struct ledger *ledger, size_t node, double lifetime, struct change change)
{
    change.host = hash_text(0, ledger->model->evidence->nodes.items[node].host);
    VEC_PUSH(ledger->changes, change);
    VEC_PUSH(ledger->changes, (struct change){change.moment + lifetime, -change.tasks,
                                              -change.cores, -change.memory, change.host});
}

static void add_brief(struct ledger *ledger, size_t node, double seconds)
{
    uint64_t host = hash_text(0, ledger->model->evidence->nodes.items[node].host);
    struct change *sum = table_ensure(&ledger->brief, host, sizeof *sum);
    sum->host = host;
    sum->cores += seconds / ledger->model->wall_time;
    ledger->seconds += seconds;
}

/* A stream of brief processes is taken to hold its mean number of cores throughout. */
static void add_streams(struct ledger *ledger)
{
    TABLE_EACH (const struct change, sum, ledger->brief) {
        double cores = ceil(sum->cores - NOTABLE_BRIEF_CORES);
        if (cores > 0)
            VEC_PUSH(ledger->changes, (struct change){-INFINITY, cores, cores, 0, sum->host});
    }
    table_free_values(&ledger->brief);
}

static void add_process(struct ledger *ledger, const struct process *process, size_t memory_column)
{
    const struct wire_process *facts = &process->facts;
    const struct value *memory = table_get(&process->values, hash_add(0, memory_column));
    bool works =
        facts->world ||
        (!is_launcher(process) && facts->cpu_seconds >= WORKING_SHARE * facts->lifetime &&
         facts->lifetime >= fmax(fmin(BRIEF_SHARE * ledger->model->wall_time, BRIEF), FLEETING));
    double cores = works ? fmax((double)facts->threads, 1) : 0;
    if (works || is_launcher(process))
        ledger->seconds += fmax(cores * facts->lifetime, facts->cpu_seconds);
    else
        add_brief(ledger, process->node, held_core_time(facts->cpu_seconds, facts->lifetime));
    add_stay(ledger, process->node, facts->lifetime + facts->paused,
             (struct change){facts->started, works, cores, memory ? memory->value : 0, 0});
}

static void add_pool(struct ledger *ledger, const struct pool *pool)
{
    TABLE_EACH (const struct pool_part, part, pool->parts) {
        const struct wire_pool *sums = &part->summary;
        if (!sums->pooled || !(sums->lifetime > 0))
            continue;
        double ranks = (double)sums->pooled, lifetime = sums->lifetime / ranks;
        ledger->seconds += sums->core_time;
        add_stay(ledger, part->node, lifetime,
                 (struct change){sums->started, ranks, round(sums->core_time / lifetime),
                                 sums->memory, 0});
    }
}

static int compare_changes(const void *left, const void *right)
{
    double a = ((const struct change *)left)->moment, b = ((const struct change *)right)->moment;
    return (a > b) - (a < b);
}

static struct use peak_use(struct ledger *ledger)
{
    struct use now = {0}, most = {1, 1, 1, ledger->seconds, 0};
    struct table hosts = {0};
    VEC_SORT(ledger->changes, compare_changes);
    VEC_EACH (change, ledger->changes) {
        struct use *host = table_ensure(&hosts, change->host, sizeof *host);
        now.nodes += (host->tasks + change->tasks > 0) - (host->tasks > 0);
        host->tasks += change->tasks;
        most.memory = fmax(most.memory, host->memory += change->memory);
        most.tasks = fmax(most.tasks, now.tasks += change->tasks);
        most.cores = fmax(most.cores, now.cores += change->cores);
        most.nodes = fmax(most.nodes, now.nodes);
    }
    table_free_values(&hosts);
    most.cores = fmax(most.cores, round(ledger->seconds / ledger->model->wall_time));
    return most;
}

/* Whether anything was measured that the launcher may have started. */
static bool has_offspring(const struct evidence *evidence, const struct process *launcher)
{
    const struct wire_process *own = &launcher->facts;
    TABLE_EACH (const struct process, process, evidence->processes) {
        const struct wire_process *facts = &process->facts;
        if (!is_launcher(process) && facts->started > own->started - CLOCK_SLACK &&
            facts->started < own->started + own->lifetime &&
            (facts->started > own->started || process->node != launcher->node) &&
            (facts->world || facts->lifetime > NOTABLE_SHARE * own->lifetime))
            return true;
    }
    return false;
}

static const char *find_unseen(struct model *model)
{
    const struct evidence *evidence = model->evidence;
    VEC_EACH (note, evidence->notes)
        if (note->kind == NOTE_UNPROBED || note->kind == NOTE_FORKED)
            return note->text;
    VEC_EACH (step, model->steps)
        if ((*step)->measured < (*step)->size)
            return "Some of its ranks were not measured.";
    TABLE_EACH (const struct process, process, evidence->processes) {
        const char *name = process->facts.program ? basename(process->facts.program) : "";
        if (process->facts.paused > 0)
            return "It has paused the measurement.";
        if (process->facts.lifetime > NOTABLE_SHARE * model->wall_time &&
            (strcmp(name, "ssh") == 0 ||
             (is_launcher(process) && !has_offspring(evidence, process))))
            return arena_printf(&model->arena, "What %s has started was not measured.", name);
    }
    return evidence->processes.entries.count ? NULL : "No process was measured.";
}

/* The limit may have been raised since the job's start, which its variables do not show. */
static bool ran_into_limit(const struct evidence *evidence)
{
    double deadline = evidence->job.deadline, last = -INFINITY, last_killed = -INFINITY;
    TABLE_EACH (const struct process, process, evidence->processes) {
        const struct wire_process *facts = &process->facts;
        double end = facts->started + facts->lifetime + facts->paused;
        last = fmax(last, end);
        if (facts->ended != END_EXITED && facts->started < deadline)
            last_killed = fmax(last_killed, end);
    }
    return last_killed > deadline - CLOCK_SLACK && last < deadline + LIMIT_DELAY;
}

/* A process that lived through most of it has exited, and no rank has died. */
static bool ran_to_its_end(const struct model *model)
{
    bool exited = false;
    TABLE_EACH (const struct process, process, model->evidence->processes) {
        const struct wire_process *facts = &process->facts;
        if (facts->phase == PHASE_RANK && facts->ended != END_EXITED)
            return false;
        exited |= facts->ended == END_EXITED && facts->lifetime > model->wall_time / 2;
    }
    return exited;
}

const struct allocation *allocation_of(struct model *model)
{
    if (model->allocation)
        return model->allocation;
    const struct evidence *evidence = model->evidence;
    const struct wire_job *job = &evidence->job;
    struct ledger ledger = {.model = model};
    double threads_per_core = 1, memory = NAN;
    VEC_EACH (node, evidence->nodes) {
        threads_per_core = fmax(threads_per_core, node->machine.threads_per_core);
        memory = node->machine.memory > 0 ? fmin(memory, node->machine.memory) : memory;
        add_brief(&ledger, (size_t)(node - evidence->nodes.items), node->machine.unlisted);
    }
    TABLE_EACH (const struct process, process, evidence->processes)
        add_process(&ledger, process, model->peak_memory);
    TABLE_EACH (const struct pool, pool, evidence->pools)
        add_pool(&ledger, pool);
    add_streams(&ledger);

    double cpus = job->cpus ? (double)job->cpus : NAN,
           nodes = job->nodes ? (double)job->nodes : NAN;
    struct allocation allocation = {
        .cpus = cpus,
        .nodes = nodes,
        .threads_per_core = threads_per_core,
        .memory = job->memory > 0 ? job->memory * fmax((double)job->per_cpu, 1) : NAN,
        .node_memory = memory,
        .timed_out = ran_into_limit(evidence),
        .unseen = evidence->watched ? find_unseen(model) : "It was not watched as a job.",
        .used = peak_use(&ledger)};
    if (allocation.unseen)
        allocation.used = (struct use){NAN, NAN, NAN, NAN, NAN};
    VEC_FREE(ledger.changes);
    return model->allocation = arena_copy(&model->arena, &allocation, sizeof allocation);
}

#define ATTRIBUTE(name, value)                                                                     \
    struct asl_value name(struct model *model, const void *object)                                 \
    {                                                                                              \
        (void)object;                                                                              \
        return model->evidence->watched ? asl_number(value) : ASL_UNKNOWN;                         \
    }

ATTRIBUTE(allocated_cpus, allocation_of(model)->cpus)
ATTRIBUTE(threads_per_core, allocation_of(model)->threads_per_core)
ATTRIBUTE(allocated_nodes, allocation_of(model)->nodes)
ATTRIBUTE(allocated_memory, allocation_of(model)->memory)
ATTRIBUTE(memory_cpus, (double)model->evidence->job.per_cpu)
ATTRIBUTE(has_finished, ran_to_its_end(model))
ATTRIBUTE(has_gpus, model->evidence->job.gpus != 0)
ATTRIBUTE(hit_time_limit, allocation_of(model)->timed_out)
ATTRIBUTE(node_memory, allocation_of(model)->node_memory)
ATTRIBUTE(used_cores, allocation_of(model)->used.cores)
ATTRIBUTE(used_nodes, allocation_of(model)->used.nodes)
ATTRIBUTE(used_tasks, allocation_of(model)->used.tasks)
ATTRIBUTE(used_time, allocation_of(model)->used.seconds)
ATTRIBUTE(used_memory, allocation_of(model)->used.memory)
