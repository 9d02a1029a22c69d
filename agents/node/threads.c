/* Turns the probe's meters of regions, barriers, locks, loops and tasks into values, and finds what
 * runs while the team is idle. */
#include "agents/node/instruments.h"
#include "agents/node/ledger.h"
#include "agents/node/meters.h"
#include "agents/node/places.h"
#include "agents/node/regions.h"
#include "agents/node/threads_causes.h"
#include "agents/wire/pauses.h"
#include "agents/wire/system.h"

#include <math.h>

static const double CALL_COST =
    3; /* readings of the clock that the probe adds to a region or a lock */
static const double READING_COST = 1.5; /* with the bookkeeping around it */
static const double NOTABLE = 0.05;     /* seconds in a runtime of which no region was seen */

struct state {
    uint64_t wait_tail;
    uint64_t age, counted,
        serial; /* ticks at the last look: all, outside pauses, outside regions */
    double in_runtime;
    struct table remainders; /* the overhead of each region's meter, before it is cut off at 0 */
};

static struct state *state_of(const struct process *process)
{
    return process->states[INSTRUMENT_threads];
}

static double overhead_of(const struct agent *agent, struct process *process,
                          const struct growth *growth)
{
    const uint64_t *counts = growth->counts;
    double tick = agent->timebase.tick;
    double change = growth->meter->kind == CONSTRUCT_REGION
                        ? tick * (double)(int64_t)(counts[REGION_TEAM] - counts[REGION_UNSEEN] -
                                                   counts[THREAD_WORK] - counts[THREAD_WAIT])
                        : tick * (double)counts[THREAD_OVERHEAD] -
                              READING_COST * agent->timebase.read * (double)counts[THREAD_READINGS];
    double *sum =
        table_ensure(&state_of(process)->remainders, (uint64_t)growth->meter, sizeof *sum);
    double before = fmax(*sum, 0);
    *sum += change;
    return fmax(*sum, 0) - before;
}

/* The threads of MPI and of the OpenMP runtime wait for mutexes of their own. */
static void take(struct agent *agent, struct process *process, const struct growth *growth)
{
    const char *object = shared_text(process->shared, growth->meter->object);
    enum construct construct = growth->meter->kind;
    if (!growth->call || binary_is_mpi(object) ||
        (binary_role(object) == ROLE_OPENMP && strncmp(growth->call, "omp", strlen("omp")) != 0))
        return;
    uint64_t site = growth->place;
    double tick = agent->timebase.tick, calls = (double)growth->counts[THREAD_CALLS];
    double wait = tick * (double)growth->counts[THREAD_WAIT],
           work = tick * (double)growth->counts[THREAD_WORK];
    double team = tick * (double)growth->counts[REGION_TEAM],
           overhead = overhead_of(agent, process, growth);
    ledger_raise(process, site, "construct", construct);
    ledger_add(process, site, "calls", calls);
    ledger_add(process, site, "time",
               construct == CONSTRUCT_TASK ? work + overhead : growth->seconds);
    ledger_add(process, site, "work_time", work);
    ledger_add(process, site, "wait_time", wait);
    ledger_add(process, site, "imbalance_time", tick * (double)growth->counts[THREAD_IMBALANCE]);
    ledger_add(process, site, "overhead_time", overhead);
    ledger_add(process, 0, "team_time", team);
    ledger_add(process, 0, "thread_wait_time", wait);
    ledger_add(process, 0, "runtime_time", overhead);
    if (construct == CONSTRUCT_LOCK) {
        ledger_add(process, 0, "lock_wait_time", wait);
        process->locked_out += wait;
    }
    if (construct != CONSTRUCT_LOOP)
        agent->instrument_cost += calls * CALL_COST * agent->timebase.read;
}

/* Where a pause began or ended between two looks, the time in regions is shared out evenly. */
static void account_regions(const struct agent *agent, struct process *process)
{
    const struct shared *shared = process->shared;
    struct state *state = state_of(process);
    uint64_t now = process->ended ? process->ended : ticks_now(),
             serial = shared->threads.serial_ticks, since = shared->threads.serial_since;
    since = since ? since : shared->started;
    serial += now > since ? now - since : 0;
    uint64_t age = now - shared->started,
             counted = age - shared->paused_ticks - pause_so_far(shared, now);
    double elapsed = (double)(int64_t)(age - state->age);
    if (elapsed != 0)
        ledger_add(process, 0, "region_time",
                   agent->timebase.tick * (double)(int64_t)(counted - state->counted) *
                       (1 - (double)(int64_t)(serial - state->serial) / elapsed));
    state->age = age;
    state->counted = counted;
    state->serial = serial;
}

/* Waiting in the runtime, by spinning or in the C library, is counted by the probe. */
static bool excuse(struct agent *agent, struct process *process, const struct sighting *sighting)
{
    (void)agent;
    for (size_t i = 0; i < sighting->count && sighting->frames[i].object; i++) {
        const struct object *object = sighting->frames[i].object;
        if (object->role == ROLE_OPENMP)
            state_of(process)->in_runtime += sighting->sample->weight;
        if (object->role != ROLE_C_LIBRARY)
            return object->role == ROLE_OPENMP || (i == 0 && object->role == ROLE_PROBE);
    }
    return false;
}

static void sample(struct agent *agent, struct process *process, const struct sighting *sighting)
{
    (void)agent;
    const struct shared_threads *threads = &process->shared->threads;
    const struct sample *taken = sighting->sample;
    if (!regions_is_serial(process, sighting->ticks))
        return;
    if (taken->tid == (threads->master ? threads->master : process->pid)) {
        ledger_add(process, sighting->path, "serial_time", taken->weight);
        ledger_add(process, 0, "serial_time", taken->weight);
    } else if (!taken->blocked) {
        ledger_add(process, 0, "helper_time", taken->weight);
    }
}

static void begin(struct agent *agent, struct process *process)
{
    static const char *const totals[] = {"region_time",    "team_time",    "thread_wait_time",
                                         "lock_wait_time", "runtime_time", "serial_time",
                                         "helper_time"};
    (void)agent;
    process->states[INSTRUMENT_threads] = xcalloc(1, sizeof(struct state));
    sampler_follow_team(process->sampler, &process->shared->team, &process->shared->teams);
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        ledger_set(process, 0, totals[i], 0);
}

static void look(struct agent *agent, struct process *process)
{
    threads_find_causes(agent, process, &state_of(process)->wait_tail);
    account_regions(agent, process);
}

static void report(struct agent *agent, struct process *process)
{
    const struct shared *shared = process->shared;
    meters_read(agent, process, "ThreadSite", take);
    account_regions(agent, process);
    bool unseen = !shared->team && state_of(process)->in_runtime > NOTABLE;
    ledger_set(process, 0, "team",
               shared->threads.irregular || unseen ? NAN : fmax(shared->team, 1));
    const char *lack = unseen ? "the OpenMP runtime told of no region; unset OMP_TOOL and "
                                "OMP_TOOL_LIBRARIES, or build with GCC 4.9 or later"
                       : shared->threads.irregular
                           ? "only one team of threads is followed at a time, and the program had "
                             "nested or concurrent ones"
                           : NULL;
    if (lack) {
        tell_lack(agent, "team", lack);
        tell_lack(agent, "imbalance_time", lack);
        tell_lack(agent, "overhead_time", lack);
    }
}

static void release(struct process *process)
{
    table_free_values(&state_of(process)->remainders);
    free(state_of(process));
}

const struct instrument instrument_threads = {.begin = begin,
                                              .look = look,
                                              .excuse = excuse,
                                              .sample = sample,
                                              .end = look,
                                              .report = report,
                                              .release = release};
