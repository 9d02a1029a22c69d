#include "agents/node/census.h"

#include "agents/node/blame.h"
#include "agents/node/instruments.h"
#include "agents/node/ledger.h"
#include "agents/node/places.h"
#include "agents/node/pool.h"
#include "agents/wire/job.h"
#include "agents/wire/pauses.h"
#include "base/clock.h"
#include "base/hash.h"

#include <math.h>

/* Scripts start many short processes; only the first few are reported however little they did. */
enum { ALWAYS_REPORTED = 16 };
/* Seconds for which one of very many processes may yet become a rank, and so be pooled. */
static const double BECOMING_RANK = 60;

static uint64_t end_of(const struct process *process)
{
    return process->ended ? process->ended : ticks_now();
}

static double seconds_between(const struct agent *agent, uint64_t from, uint64_t to)
{
    return to > from ? (double)(to - from) * agent->timebase.tick : 0;
}

/* A thread that waits for a lock would work if it could. */
static uint64_t count_threads(const struct process *process, double lifetime)
{
    const struct shared *shared = process->shared;
    double seen = fmax(fmax(process->usage.threads, shared->callers), shared->team);
    bool blocks = shared->team < 2 && !shared->switch_count && process->locked_out > lifetime / 10;
    return (uint64_t)(blocks ? fmax(seen, ceil((process->usage.cpu_seconds + process->locked_out) /
                                                   lifetime -
                                               0.4))
                             : seen);
}

void census_announce(struct agent *agent, struct process *process)
{
    const struct shared *shared = process->shared;
    uint64_t end = end_of(process), paused = shared->paused_ticks + pause_so_far(shared, end);
    struct wire_process record = {
        .id = process->id,
        .program = process->program,
        .world = process->world,
        .rank = (uint64_t)process->rank,
        .size = process->world ? (uint64_t)shared->size : 0,
        .phase = shared->phase,
        .ended = !process->ended   ? END_NOT_YET
                 : process->exited ? END_EXITED
                                   : END_VANISHED,
        .started = timebase_time(&agent->timebase, shared->started) + agent->timebase.offset,
        .lifetime = seconds_between(agent, shared->started + paused, end),
        .paused = seconds_between(agent, 0, paused),
        .cpu_seconds = process->usage.cpu_seconds,
    };
    record.threads = count_threads(process, record.lifetime);
    const struct activity *first = &shared->activities[0];
    if (process->ended && first->enter && first->site < shared->site_count) {
        record.stuck = place_site(agent, process, first->site % SITES)->key;
        record.stuck_seconds = seconds_between(agent, first->enter, process->ended);
    }
    pool_note(agent, process, &record);
    if (process->pooled)
        return;
    wire_put_process(&agent->link, &record);
    process->announced = true;
}

/* The time of calls that have not returned, as after a kill or in a deadlock. */
static double unfinished(const struct agent *agent, const struct process *process, uint32_t index)
{
    const struct activity *activities = process->shared->activities;
    double seconds = 0;
    for (size_t i = 0; i < ACTIVITIES && activities[i].tid; i++) {
        uint64_t enter = activities[i].enter;
        if (enter && enter >= process->shared->counted_from && activities[i].site == index)
            seconds += seconds_between(agent, enter, end_of(process));
    }
    return seconds;
}

static void report_finding(struct agent *agent, struct process *process, const struct site *site,
                           struct finding *finding, const struct extent *strata, double pending)
{
    const struct asl_pattern *pattern = &agent->program->patterns[finding->pattern];
    struct asl_type type = pattern->value.type;
    struct estimate estimate = tally_estimate(&finding->tally, strata, type.time > 0);
    double seconds = pending;
    for (unsigned i = 0; i < STRATA; i++) {
        seconds += strata[i].seconds;
        double growth = estimate.by_stratum[i] - finding->reported[i];
        finding->reported[i] = estimate.by_stratum[i];
        if (growth != 0 && pattern->cause_attribute >= 0)
            blame_add(agent, (struct wire_blame){.world = process->world,
                                                 .site = site->key,
                                                 .pattern = (uint64_t)finding->pattern,
                                                 .stratum = i,
                                                 .kind = BLAME_TOTAL,
                                                 .seconds = growth});
    }
    wire_put_value(&agent->link,
                   &(struct wire_value){
                       .process = process->id,
                       .place = site->key,
                       .attribute = agent->program->attributes[pattern->attribute].name,
                       .value = estimate.value,
                       .experiment = finding->experiment,
                       .coverage = seconds > 0 ? fmin(estimate.examined.seconds / seconds, 1) : 1,
                       .calls = (uint64_t)estimate.examined.calls,
                       .blind = estimate.blind + pending});
}

static void report_site(struct agent *agent, struct process *process, uint32_t index)
{
    /* A call that ends between these two reads is missed for once, rather than counted twice. */
    struct shared_site counts = process->shared->sites[index];
    double pending = unfinished(agent, process, index), tick = agent->timebase.tick;
    struct extent strata[STRATA], all = {0};
    for (unsigned i = 0; i < STRATA; i++) {
        strata[i] = (struct extent){.seconds = (double)counts.strata[i].ticks * tick,
                                    .calls = (double)counts.strata[i].calls};
        all.seconds += strata[i].seconds;
        all.calls += strata[i].calls;
    }
    struct site *site = place_site(agent, process, index);
    double calls = all.calls + (double)counts.failed_polls;
    bool changed = calls != site->calls || pending != site->pending;
    if (changed || site->examined_anew)
        TABLE_EACH (struct finding, finding, site->tallies)
            report_finding(agent, process, site, finding, strata, pending);
    site->examined_anew = false;
    if (process->ended && site->sample_changed) {
        call_sample_report(&site->sample, strata,
                           (struct wire_sample){.process = process->id, .site = site->key},
                           &agent->link);
        site->sample_changed = false;
    }
    if (!changed)
        return;
    bool polls = call_kind(counts.call) == KIND_Poll;
    *(polls ? &agent->poll_count : &agent->call_count) += calls - site->calls;
    site->calls = calls;
    site->pending = pending;

    const struct {
        const char *name;
        double value;
    } values[SITE_VALUES] = {
        {"calls", calls + (pending > 0)},
        {"time",
         pending + (polls ? (double)(counts.polling + counts.succeeding) * tick : all.seconds)},
        {"transfers", (double)counts.transfers},
        {"bytes", (double)counts.bytes},
        {"bytes_opposite", (double)counts.bytes_opposite},
        {"bytes_sent", (double)counts.bytes_sent},
        {"bytes_delivered", (double)counts.bytes_delivered},
        {"failed_polls", (double)counts.failed_polls},
        {"polling_time", (double)counts.polling * tick},
        {"time_in_team", (double)counts.in_team * tick},
        {"team_idle_time", (double)counts.team_idle * tick},
    };
    process->mpi_time += values[1].value - site->values[1];
    for (size_t i = 0; i < SITE_VALUES; i++) {
        ledger_add(process, site->key, values[i].name, values[i].value - site->values[i]);
        site->values[i] = values[i].value;
    }
    if (!agent->spooling && !process->pooled)
        ledger_set(process, site->key, "source", counts.source);
}

static void report_traffic(struct agent *agent, struct process *process)
{
    const struct shared *shared = process->shared;
    for (size_t i = 0; i < shared->destination_count && i < DESTINATIONS; i++) {
        struct destination to = shared->destinations[i];
        if (i == process->sent_counts.count)
            VEC_PUSH(process->sent_counts, 0);
        if (process->sent_counts.items[i] != to.count + to.bytes)
            wire_put_traffic(&agent->link,
                             &(struct wire_traffic){process->id, to.rank, to.count, to.bytes});
        process->sent_counts.items[i] = to.count + to.bytes;
    }
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        struct message_total sent = shared->sizes[i];
        if (process->size_counts[i] != sent.count + sent.bytes)
            wire_put_sizes(&agent->link,
                           &(struct wire_sizes){process->id, i, sent.count, sent.bytes});
        process->size_counts[i] = sent.count + sent.bytes;
    }
    if (shared->uncounted)
        tell_once(
            agent, NOTE_LIMIT,
            "A rank sent to more than 262144 others; its messages to the rest are not counted.");
}

static bool is_worth_reporting(const struct agent *agent, const struct process *process)
{
    const struct shared *shared = process->shared;
    if (process->announced || shared->phase != PHASE_PLAIN)
        return true;
    if ((uint64_t)shared->siblings > agent->manner.most_single && !process->ended &&
        !agent->closing && (shared->initialising || clock_now() < process->greeted + BECOMING_RANK))
        return false;
    return process->id <= ALWAYS_REPORTED || process->sampled;
}

void census_libraries(struct agent *agent, const struct process *process)
{
    if (agent->manner.light || process->rank || !(process->world || process->sampled) ||
        !place_is_news(agent, hash_text(1, process->program)))
        return;
    for (size_t i = 0; i < space_mappings(process->space); i++)
        place_tell_object(agent, space_object(process->space, i));
}

void census_report(struct agent *agent, struct process *process)
{
    bool retired = process->retired;
    process->retired = process->ended != 0;
    if (!is_worth_reporting(agent, process)) {
        if (process->ended && !retired)
            agent->unlisted +=
                held_core_time(process->usage.cpu_seconds,
                               seconds_between(agent, process->shared->started, process->ended));
        return;
    }
    INSTRUMENTS_CALL(report, agent, process);
    if (!process->announced && !process->pooled)
        census_announce(agent, process);
    for (uint32_t i = 0; process->world && i < process->shared->site_count && i < SITES; i++)
        report_site(agent, process, i);
    if (!retired)
        census_announce(agent, process);
    ledger_report(agent, process);
    if (process->world && !process->pooled && !agent->spooling)
        report_traffic(agent, process);
}
