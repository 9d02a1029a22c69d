/* Measures how long threads wait for a CPU, and how many of them want which CPUs meanwhile. */
#include "agents/node/crowding.h"
#include "agents/node/instruments.h"
#include "agents/node/ledger.h"
#include "agents/node/places.h"
#include "agents/node/sampler_proc.h"
#include "base/clock.h"
#include "base/hash.h"

#include <math.h>

static const double SHORTEST_ROUND = 0.03, LONGEST_ROUND = 2,
                    ROUND_SHARE = 0.06; /* of the youngest's age */
/* Of a round, on a CPU or waiting for one. An OpenMP thread counts with less. */
static const double WORKING_SHARE = 0.25, MEMBER_SHARE = 0.03;

struct node_state {
    hwloc_topology_t topology;
    bool loaded;
    double youngest, surveyed;
};

struct state {
    struct table threads;    /* their times at the last round */
    struct table situations; /* how long it has queued in each; the heaviest is reported */
    double looked, cpu_seconds, quota;
    double heaviest;
    /* Of the current round: */
    double weight;
    VEC(int) workers;
};

static struct state *state_of(const struct process *process)
{
    return process->states[INSTRUMENT_placement];
}

static void read_threads(struct process *process, double now)
{
    struct state *state = state_of(process);
    bool counts = !process_is_paused(process);
    double queued = 0, interval = now - state->looked;
    struct table living = {0};
    struct thread_times times;
    state->workers.count = 0;
    for (int i = 0, tid; (tid = sampler_thread(process->sampler, (size_t)i)); i++) {
        if (!thread_read_times(process->pid, tid, &times))
            continue;
        const struct thread_times *known = table_get(&state->threads, (uint64_t)tid);
        struct thread_times before = known ? *known : (struct thread_times){0};
        *(struct thread_times *)table_ensure(&living, (uint64_t)tid, sizeof times) = times;
        queued += fmax(times.queued - before.queued, 0);
        if (counts && times.ran + times.queued - before.ran - before.queued >=
                          (process->shared->team > 1 ? MEMBER_SHARE : WORKING_SHARE) * interval)
            VEC_PUSH(state->workers, tid);
    }
    table_free_values(&state->threads);
    state->threads = living;
    state->looked = now;
    state->weight = queued + interval / 100;
    ledger_add(process, 0, "queued_time", counts ? queued : 0);
}

static void enter_situation(struct process *process, struct crowd own, struct crowd node)
{
    struct state *state = state_of(process);
    const int counts[] = {own.threads, own.cpus, own.cores, node.threads, node.cpus, node.cores};
    static const char *const names[] = {"binding_threads", "binding_cpus", "binding_cores",
                                        "node_threads",    "node_cpus",    "node_cores"};
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        key = hash_add(key, (uint64_t)counts[i]);
    double *weight = table_ensure(&state->situations, key, sizeof *weight);
    *weight += state->weight;
    if (*weight < state->heaviest)
        return;
    state->heaviest = *weight;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        ledger_set(process, 0, names[i], counts[i]);
    if (!state->quota) {
        char *groups = xprintf("/proc/%d/cgroup", process->pid);
        state->quota = topology_quota(groups, "/sys/fs/cgroup");
        free(groups);
    }
    ledger_set(process, 0, "cpu_quota", fmin(state->quota, node.cpus));
}

/* The ids of the workers are replaced by the indices of their sets. */
static void survey_bindings(struct agent *agent, hwloc_topology_t topology)
{
    struct crowding crowding = {0};
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    VEC_EACH (process, agent->processes)
        VEC_EACH (worker, state_of(*process)->workers)
            *worker =
                topology_binding(topology, *worker, cpus) ? (int)crowding_add(&crowding, cpus) : -1;
    crowding_judge(&crowding, topology);
    VEC_EACH (process, agent->processes) {
        struct crowd own = {0};
        VEC_EACH (set, state_of(*process)->workers)
            if (*set >= 0 && crowding.sets.items &&
                crowd_is_tighter(crowding.sets.items[*set].tightest, own))
                own = crowding.sets.items[*set].tightest;
        if (own.threads)
            enter_situation(*process, own, crowding.node);
    }
    hwloc_bitmap_free(cpus);
    crowding_free(&crowding);
}

static void survey(struct agent *agent, struct node_state *node, double now)
{
    bool working = false;
    node->surveyed = now;
    VEC_EACH (process, agent->processes) {
        state_of(*process)->workers.count = 0;
        if (!(*process)->ended)
            read_threads(*process, now);
        working |= state_of(*process)->workers.count > 0;
    }
    if (working && !node->loaded) {
        node->loaded = true;
        if (!(node->topology = topology_load()))
            tell_lack(agent, "topology", "hwloc cannot read the node's topology; try `lstopo`");
    }
    if (working && node->topology)
        survey_bindings(agent, node->topology);
}

static void count_cpu_time(struct agent *agent, struct process *process)
{
    (void)agent;
    struct state *state = state_of(process);
    if (!process_is_paused(process))
        ledger_add(process, 0, "cpu_time", process->usage.cpu_seconds - state->cpu_seconds);
    state->cpu_seconds = process->usage.cpu_seconds;
}

static void begin(struct agent *agent, struct process *process)
{
    static const char *const totals[] = {"cpu_time", "queued_time", "sleep_time"};
    if (!agent->states[INSTRUMENT_placement])
        agent->states[INSTRUMENT_placement] = xcalloc(1, sizeof(struct node_state));
    struct state *state = process->states[INSTRUMENT_placement] = xcalloc(1, sizeof *state);
    ((struct node_state *)agent->states[INSTRUMENT_placement])->youngest = state->looked =
        clock_now();
    state->cpu_seconds = sampler_usage(process->sampler).cpu_seconds;
    thread_read_times(
        process->pid, process->pid,
        table_ensure(&state->threads, (uint64_t)process->pid, sizeof(struct thread_times)));
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        ledger_set(process, 0, totals[i], 0);
}

static void look(struct agent *agent, struct process *process)
{
    struct node_state *node = agent->states[INSTRUMENT_placement];
    double now = clock_now();
    count_cpu_time(agent, process);
    if (now >= node->surveyed +
                   fmin(fmax(ROUND_SHARE * (now - node->youngest), SHORTEST_ROUND), LONGEST_ROUND))
        survey(agent, node, now);
}

/* Where the probe has called the C library, it times the call itself. A thread that waits while
 * others work, as in a join, is not one of the working ones. */
static void sample(struct agent *agent, struct process *process, const struct sighting *sighting)
{
    (void)agent;
    const struct frame *frame = sighting->frames, *last = frame + sighting->count - 1;
    while (frame < last && frame->object && frame->object->role == ROLE_C_LIBRARY)
        frame++;
    bool idle = sighting->sample->waiting && sampler_thread(process->sampler, 1);
    if (sighting->sample->blocked && !idle && !(frame->object && frame->object->role == ROLE_PROBE))
        ledger_add(process, 0, "sleep_time", sighting->sample->weight);
}

static void release(struct process *process)
{
    struct state *state = state_of(process);
    table_free_values(&state->threads);
    table_free_values(&state->situations);
    VEC_FREE(state->workers);
    free(state);
}

const struct instrument instrument_placement = {
    .begin = begin, .look = look, .sample = sample, .end = count_cpu_time, .release = release};
